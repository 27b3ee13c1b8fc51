#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "inspect/mysqlbinlog/entry.h"

namespace rowtap::mysqlbinlog {

// The comment that opens each event, and the local times in it. A second is converted once for all its events.
class Headings {
 public:
  // `#260301  9:00:00 server id 1  end_log_pos 4 CRC32 0x0000abcd `
  void put_heading(Buffer& out, const Entry& entry);
  // `260301  9:00:00`
  void put_time(Buffer& out, std::uint32_t seconds);
  // `2026-03-01 09:00:00.000000 UTC`
  void put_commit_time(Buffer& out, std::uint64_t micros);

 private:
  struct Second {
    std::optional<std::uint64_t> number;
    std::string brief;
    std::string full;
    std::string zone;

    void move_to(std::uint64_t seconds);
  };

  Second event_second_;
  Second commit_second_;
};

}  // namespace rowtap::mysqlbinlog
