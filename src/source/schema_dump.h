#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/warnings.h"
#include "binlog/log_cursor.h"
#include "capture/schema_tracker.h"

namespace rowtap {

// The dump of --schema. It stands for the tables at the stream's start, and speaks up where its own GTIDs or its date
// show that it is of another time.
class SchemaDump {
 public:
  // The references must outlive it.
  SchemaDump(std::string path, SchemaTracker& schemas, Warnings& warnings);

  // Call it with each event, ahead of the assembler. Throws ErrorKind::kIo, kUsage or kSchema.
  void follow(const LogCursor& cursor, bool is_wanted);
  // Makes it the catalog, as the first wanted transaction would.
  void take_effect(ServerVersion server);

 private:
  void load(ServerVersion server);
  void follow_ddl_before_start(const Statement& ddl, const TransactionHead& head);
  void follow_wanted_ddl(const Statement& ddl, const TransactionHead& head);
  // Nothing if the dump has no GTIDs to compare.
  [[nodiscard]] std::optional<bool> includes(const TransactionHead& head) const;
  void warn_of_date(const ObjectName& table, const TransactionHead& head, std::string_view relation) const;

  std::string path_;
  SchemaTracker* schemas_;
  Warnings* warnings_;
  std::optional<Catalog> catalog_;
  std::optional<GtidSet> gtids_;
  // By the clock of the machine that made it, in a time zone that it does not name. So it is a hint, not a proof.
  std::optional<std::int64_t> completed_micros_;
  bool is_in_effect_ = false;
};

}  // namespace rowtap
