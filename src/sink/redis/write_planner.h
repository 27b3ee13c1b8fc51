#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "sink/message_format.h"
#include "sink/redis/table_rule.h"

namespace rowtap::redis {

// Turns changes into writes. The rules must outlive it.
class WritePlanner {
 public:
  struct Plan {
    std::span<const Write> writes;
    // The rules of the change's table, if no plan has had them since forget_tables().
    std::span<const TableRule> new_rules;
  };

  WritePlanner(const Rules& rules, const MessageFormat& format, const SinkContext& context)
      : rules_(&rules), ignores_case_(context.ignores_case), messages_(format, context) {}

  // It lasts until the next call. Throws a Refusal, or ErrorKind::kUsage for a template that doesn't fit.
  Plan plan(const Change& change);
  void forget_tables() noexcept;

 private:
  struct Binding {
    std::vector<TableRule> rules;
    bool is_new = true;
  };

  Binding& binding_of(const Table& table);
  // Stays a draft unless keep() follows.
  Write& draft(const Rule& rule, Write::Action action, std::size_t ahead = 0);
  void keep();
  void plan_mirror(const TableRule& rule, const Change& change, Row after);
  void plan_log(const TableRule& rule, const Change& change, Row row);
  void plan_statement(const Change& change);

  const Rules* rules_;
  bool ignores_case_;
  std::unordered_map<std::uint64_t, Binding> bindings_;
  std::vector<Write> writes_;
  std::size_t write_count_ = 0;
  bool holds_large_write_ = false;
  std::vector<Value> merged_row_;
  JsonWriter json_;
  SinkMessages messages_;
};

}  // namespace rowtap::redis
