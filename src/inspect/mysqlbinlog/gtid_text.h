#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "binlog/control_events.h"
#include "inspect/mysqlbinlog/headings.h"

namespace rowtap::mysqlbinlog {

// Prints the events that open transactions. Throws ErrorKind::kCorrupt.
class GtidText {
 public:
  // `headings` must outlive this.
  GtidText(Headings& headings, bool short_form) noexcept : headings_(&headings), short_form_(short_form) {}

  // Returns the version of the server that logged the event; zero before 8.0.14.
  std::uint64_t put_mysql(Buffer& out, const Entry& entry, const GtidEvent& gtid);
  void put_mariadb(Buffer& out, const Entry& entry, const GtidEvent& gtid);

 private:
  void put_name(Buffer& out, const Gtid& gtid);

  Headings* headings_;
  bool short_form_;
  std::string name_;
  Buffer commit_time_;
};

// MariaDB logs no BEGIN or XA START; this writes the one that its GTID event stands for.
void put_implied_begin(Buffer& out, const GtidEvent& gtid);

}  // namespace rowtap::mysqlbinlog
