#include "service/adoption.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "admin/log.h"
#include "base/random_id.h"

namespace rowtap {
namespace {

using OrderKind = SnapshotOrder::Kind;

void add_note(PipeRecord& record, const std::string& note) {
  log(LogLevel::kWarning, "pipe", record.name, note);
  record.add_note(note);
}

bool has_all(const std::vector<std::string>& patterns, const std::vector<std::string>& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const std::string& pattern) { return std::ranges::count(patterns, pattern) > 0; });
}

bool is_surely_no_wider(const TablePatterns& now, const TablePatterns& before) {
  return has_all(now.exclude, before.exclude) && has_all(before.include, now.include) &&
         now.include.empty() == before.include.empty();
}

// Their names for a message; empty if there are none.
std::string added_tables(const TablePatterns& now, const TablePatterns& before, const TableSurvey* survey) {
  if (is_surely_no_wider(now, before)) return {};
  if (survey == nullptr) return "some tables";
  const TableFilter wide = survey->filter_of(now.include, now.exclude);
  const TableFilter narrow = survey->filter_of(before.include, before.exclude);
  std::vector<std::string> names;
  for (const Table& table : survey->tables) {
    if (!wide.wants_table(table.database, table.name) || narrow.wants_table(table.database, table.name)) continue;
    names.push_back(table.database + '.' + table.name);
  }
  std::ranges::sort(names);
  constexpr std::size_t kMostNames = 5;
  const std::size_t others = names.size() - std::min(names.size(), kMostNames);
  names.resize(names.size() - others);
  return fmt::format("{}{}", fmt::join(names, ", "), others == 0 ? "" : fmt::format(" and {} more", others));
}

void follow_filter(PipeRecord& record, const PipeConfig& config, const TableSurvey* survey) {
  const TablePatterns tables{config.include, config.exclude};
  if (config.sink->make_verifier({.pipe = config.name}) && !added_tables(record.tables, tables, survey).empty()) {
    add_note(record,
             "tables have left its filter, and what the sink holds of them goes stale; if they come back, mend that "
             "with rowtap verify --repair");
  }
  if (config.snapshot) {
    if (!record.has_ordered_first_copy || is_surely_no_wider(tables, record.tables)) return;
    record.add_order(OrderKind::kCopy, {.except = record.tables, .may_match_nothing = true});
  } else if (const std::string added = added_tables(tables, record.tables, survey); !added.empty()) {
    add_note(
        record,
        fmt::format("its filter was widened, and earlier rows of {} are missing; rowtap pipe snapshot {} copies them",
                    added, record.name));
  }
}

void follow_sink(PipeRecord& record, const PipeConfig& config) {
  if (record.sink == config.sink->target()) return;
  record.sink_has_checkpoint = false;
  if (config.snapshot) return record.add_order(OrderKind::kFirstCopy);
  add_note(record,
           fmt::format("its sink was {}; unless the new one holds its checkpoint, earlier changes are missing there",
                       record.sink));
}

}  // namespace

void adopt(PipeRecord& record, const PipeConfig& config, bool source_has_begun, const TableSurvey* survey) {
  if (record.digest == config.digest) return;
  const std::string start = !config.from.empty() || !source_has_begun ? config.from : "now";
  if (is_new(record)) {
    record = {.name = config.name,
              .id = random_id(),
              .start = start,
              .is_rewinding = record.is_forgotten,
              .is_paused = record.is_paused,
              .is_vacant = record.is_vacant && config.sink->has_outlet()};
    if (config.snapshot) record.add_order(OrderKind::kFirstCopy);
  } else {
    follow_filter(record, config, survey);
    follow_sink(record, config);
    if (config.snapshot && !record.has_ordered_first_copy) record.add_order(OrderKind::kCopy);
    // The change may be what mends it.
    record.clear_fault();
    record.origin.reset();
    record.is_vacant = record.is_vacant && config.sink->has_outlet();
    if (!record.checkpoint && (!config.from.empty() || record.start != "")) record.start = start;
  }
  record.has_ordered_first_copy = config.snapshot;
  record.source = config.source;
  record.sink = config.sink->target();
  record.tables = {config.include, config.exclude};
  record.digest = config.digest;
}

}  // namespace rowtap
