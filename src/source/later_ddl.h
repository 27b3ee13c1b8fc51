#pragma once

#include <map>
#include <optional>
#include <string>

#include "binlog/log_cursor.h"
#include "schema/statement.h"

namespace rowtap {

// The statement of the cursor's event if it may shape a table.
std::optional<Statement> ddl_at(const LogCursor& cursor, std::optional<bool> lower_case_table_names);

// The DDL that a stream has yet to reach: the last that touches each table and database.
class LaterDdl {
 public:
  explicit LaterDdl(bool lower_case_table_names) noexcept : lower_case_table_names_(lower_case_table_names) {}

  // Takes note of the cursor's event if it is DDL. `order` places it among the values given to obstacle().
  void note(const LogCursor& cursor, const Position& order);
  // Anything may have been touched at `order`.
  void note_unknown_stretch(const Position& order, std::string reason);

  // Says what touches `name` at `order` or later; empty if nothing does.
  [[nodiscard]] std::string obstacle(const ObjectName& name, const Position& order) const;

  void clear() noexcept;

 private:
  struct Touch {
    Position order;
    std::string reason;
  };
  using Touches = std::map<ObjectName, Touch>;

  [[nodiscard]] ObjectName folded(const ObjectName& name) const;
  void record(Touches& touches, const ObjectName& name, const Touch& touch) const;

  bool lower_case_table_names_;
  Touches touched_;
  // Databases whose tables are all touched. The empty name stands for every one.
  Touches emptied_;
};

}  // namespace rowtap
