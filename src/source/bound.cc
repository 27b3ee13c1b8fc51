#include "source/bound.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/time_text.h"
#include "base/words.h"
#include "change/value_text.h"

namespace rowtap {
namespace {

std::optional<Position> parse_position(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view path = text.substr(0, colon);
  Position position{std::string(path.substr(path.rfind('/') + 1))};
  if (colon == std::string_view::npos) return LogName::parse(position.file) ? std::optional(position) : std::nullopt;
  const auto offset = parse_number<std::uint64_t>(text.substr(colon + 1));
  if (!offset || position.file.empty() || position.file.find(':') != std::string::npos ||
      GtidSet::parse(position.file + ":1")) {
    return std::nullopt;
  }
  position.offset = *offset;
  return position;
}

// MariaDB's 2021-4-20 is read as a date unless a comma ends it.
bool could_be_date(std::string_view gtids) { return gtids.find('-') == 4 && gtids.find(',') == std::string_view::npos; }

Bound parse_bound(std::string_view flag, std::string_view words, std::string_view text) {
  if (auto gtids = GtidSet::parse(text); gtids && !gtids->empty() && !could_be_date(text)) return *gtids;
  try {
    if (const auto micros = parse_time(text, now_micros())) return AtTime{*micros};
  } catch (const Error&) {
    const auto gtids = GtidSet::parse(text);
    // An impossible date is a typing error, unless its parts are too large for one.
    if (!gtids || text.size() <= std::string_view("2021-04-20").size()) throw;
  }
  if (auto gtids = GtidSet::parse(text); gtids && !gtids->empty()) return *gtids;
  if (auto position = parse_position(text)) return *position;
  fail(ErrorKind::kUsage, "{} takes {}, FILE:OFFSET, a GTID set, or a time such as '2021-04-20 08:00:00' or '10m ago'",
       flag, words);
}

}  // namespace

Bound parse_from(const std::string& text) {
  const std::string word = option_spelling(without_blanks(text));
  if (text.empty() || word == "earliest") return Unbounded{};
  if (word == "now") return AtHead{};
  return parse_bound("--from", "now, earliest", without_blanks(text));
}

Bound parse_until(const std::string& text) {
  const std::string word = option_spelling(without_blanks(text));
  if (text.empty()) return Unbounded{};
  if (word == "end" || word == "now") return AtHead{};
  return parse_bound("--until", "end", without_blanks(text));
}

std::string gtids_text(const GtidSet& gtids) {
  const std::string text = gtids.to_string();
  return could_be_date(text) ? text + ',' : text;
}

std::int64_t now_micros() noexcept {
  return std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now())
      .time_since_epoch()
      .count();
}

double seconds_since(std::int64_t micros) noexcept {
  return static_cast<double>(std::max<std::int64_t>(now_micros() - micros, 0)) / 1e6;
}

std::string time_text(std::int64_t micros) {
  std::array<char, kScalarTextRoom> text{};
  return {text.data(),
          write_timestamp(text.data(), Timestamp(std::chrono::microseconds(micros)), micros % 1'000'000 == 0 ? 0 : 6)};
}

}  // namespace rowtap
