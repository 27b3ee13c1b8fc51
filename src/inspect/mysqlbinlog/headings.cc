#include "inspect/mysqlbinlog/headings.h"

#include <ctime>

#include "base/hex.h"
#include "inspect/mysqlbinlog/text.h"

namespace rowtap::mysqlbinlog {

void Headings::Second::move_to(std::uint64_t seconds) {
  if (number == seconds) return;
  number = seconds;
  const auto time = static_cast<std::time_t>(seconds);
  std::tm local{};
  ::localtime_r(&time, &local);
  const std::string rest_of_hour = fmt::format(":{:02}:{:02}", local.tm_min, local.tm_sec);
  brief = fmt::format("{:02}{:02}{:02} {:2}{}", local.tm_year % 100, local.tm_mon + 1, local.tm_mday, local.tm_hour,
                      rest_of_hour);
  full = fmt::format("{}-{:02}-{:02} {:02}{}", local.tm_year + 1900, local.tm_mon + 1, local.tm_mday, local.tm_hour,
                     rest_of_hour);
  zone = local.tm_zone != nullptr ? local.tm_zone : "";
}

void Headings::put_heading(Buffer& out, const Entry& entry) {
  out.push_back('#');
  put_time(out, entry.event.timestamp);
  put(out, " server id ", entry.event.server_id, "  end_log_pos ", entry.event.end_position, ' ');
  if (!entry.has_checksum) return;
  out.append("CRC32 0x");
  const std::uint32_t checksum = entry.checksum();
  char* end = out.reserve(9);
  for (int shift = 28; shift >= 0; shift -= 4) *end++ = kHexDigits[checksum >> shift & 15];
  *end++ = ' ';
  out.commit(end);
}

void Headings::put_time(Buffer& out, std::uint32_t seconds) {
  event_second_.move_to(seconds);
  out.append(event_second_.brief);
}

void Headings::put_commit_time(Buffer& out, std::uint64_t micros) {
  commit_second_.move_to(micros / 1'000'000);
  put(out, commit_second_.full, '.');
  out.commit(write_digits<6>(out.reserve(6), micros % 1'000'000));
  put(out, ' ', commit_second_.zone);
}

}  // namespace rowtap::mysqlbinlog
