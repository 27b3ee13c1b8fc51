#include "capture/planner.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "capture/row_reader.h"

namespace rowtap {
namespace {

constexpr std::string_view kSchemaRemedy = "pass --schema with a dump from that time";

std::shared_ptr<RowPlan> compile(Bytes table_description, ServerVersion server, TableShape shape) {
  try {
    return std::make_shared<RowPlan>(parse_table_map(table_description, server), std::move(shape), server);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    const TableMap name = parse_mapped_name(table_description);
    auto plan = std::make_shared<RowPlan>();
    plan->server = server;
    plan->wanted = true;
    plan->refusal.emplace(error.kind(), fmt::format("{}.{}: {}", name.database, name.table, error.what()));
    return plan;
  }
}

}  // namespace

std::shared_ptr<const RowPlan> make_plan(Bytes table_description, ServerVersion server, TableShape shape,
                                         std::string doubt, PlanChoice choice) {
  const std::shared_ptr<RowPlan> plan = compile(table_description, server, std::move(shape));
  plan->description = as_text(table_description);
  plan->wanted = plan->wanted && choice.wanted;
  plan->prints_doubtful_labels = choice.positional && doubt.empty();
  if (!choice.wanted || doubt.empty()) return plan;
  if (choice.positional) {
    plan->warning =
        fmt::format("{}; printing {}; {}{}", doubt, plan->table().schema_known ? "them as logged" : "them as @1, @2, …",
                    kSchemaRemedy, choice.has_server ? "" : ", or --source with the server");
  } else {
    plan->refusal.emplace(
        ErrorKind::kSchema,
        fmt::format("{}; {}, leave the table out with --exclude, or go on with --unknown-schema positional", doubt,
                    kSchemaRemedy));
  }
  plan->doubt = std::move(doubt);
  return plan;
}

// A table is left out, too, because its rows can't be read, so that must not stop the stream.
std::uint64_t count_rows(const RowPlan& plan, RowsKind kind, Bytes columns, Bytes rows) {
  if (plan.refusal) return 1;
  std::uint64_t count = 0;
  try {
    for (RowCursor cursor(plan, kind, columns, rows); !cursor.at_end(); cursor.skip_row()) ++count;
  } catch (const Error&) {
    return std::max<std::uint64_t>(count, 1);
  }
  return count;
}

}  // namespace rowtap
