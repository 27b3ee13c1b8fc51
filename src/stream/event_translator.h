#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "capture/row_reader.h"
#include "capture/schema_tracker.h"
#include "rowtap/events.h"

namespace rowtap {

// Turns the log's events into the library's public ones.
class EventTranslator {
 public:
  // Both must outlive the translator.
  EventTranslator(SchemaTracker& schemas, Warnings& warnings) noexcept
      : schemas_(&schemas), warnings_(&warnings), reader_(arena_, warnings) {}
  EventTranslator(const EventTranslator&) = delete;
  EventTranslator& operator=(const EventTranslator&) = delete;

  // Fills in all of `out` but its place, with views that last until the next call. False for the table maps and rows of
  // unwanted tables. Errors have no place.
  bool translate(const Event& event, const Format& format, events::Event& out);

 private:
  using Data = decltype(events::Event::data);

  Data control_of(const Event& event, const Format& format);
  events::Gtid gtid_of(const Event& event);
  events::Query query_of(const Event& event, const Format& format);
  bool take_table_map(const Event& event, const Format& format, Data& out);
  bool take_rows(const Event& event, const Format& format, Data& out);
  void decode(const RowPlan& plan, const RowsEvent& rows);

  SchemaTracker* schemas_;
  Warnings* warnings_;
  // The tables of the statement that is being read, or that has just ended.
  std::vector<std::pair<TableId, std::shared_ptr<const RowPlan>>> mapped_;
  bool has_statement_ended_ = false;

  std::string text_;
  Buffer scratch_;
  Arena arena_;
  RowReader reader_;
  std::vector<Value> values_;
  std::vector<events::RowImages> images_;
};

}  // namespace rowtap
