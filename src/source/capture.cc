#include "source/capture.h"

#include <utility>

#include "base/fail.h"

namespace rowtap {

Capture::Capture(StreamOptions options) {
  context_.warnings = Warnings(options.on_warning);
  context_.options = std::move(options);
}

void Capture::open() {
  const StreamOptions& options = context_.options;
  const Bound from = parse_from(options.from);
  if (const auto* gtids = std::get_if<GtidSet>(&from); gtids != nullptr && gtids->lacks_a_beginning()) {
    context_.warnings.warn(
        "--from takes the set of all transactions already seen, so those before its first number will come too; "
        "write UUID:1-N to go on behind UUID:N");
  }
  origin_->open();
  schemas_.emplace(SchemaTracker::Options{.filter = options.filter,
                                          .positional = options.unknown_schema == UnknownSchema::kPositional,
                                          .lower_case_table_names = origin_->lower_case_table_names(),
                                          .fallback = origin_->fallback()},
                   context_.warnings);
  assembler_.emplace(Assembler::Options{.emit_statements = options.statements == Statements::kEmit,
                                        .with_sql = options.with_sql,
                                        .earlier_log = &origin_->earlier_log(),
                                        .defers_refusals = context_.defers_refusals},
                     *schemas_, context_.warnings);
  if (!options.schema_dump.empty()) dump_.emplace(options.schema_dump, *schemas_, context_.warnings);
  source_ = &origin_->events();
  window_ = &origin_->window();
  cursor_ = &source_->cursor();
}

Capture::Step Capture::next(std::chrono::milliseconds wait) {
  context_.stop.throw_if_raised();
  settle();
  if (!cursor_->in_transaction() && window_->closes_after(*cursor_)) return end();
  switch (source_->next(wait)) {
    case EventSource::Status::kEvent:
      return take_event();
    case EventSource::Status::kGap:
      schemas_->replace_catalog({});
      assembler_->forget_prepared();
      return Step::kIdle;  // The cursor may still be at the event before.
    case EventSource::Status::kIdle:
      return Step::kIdle;
    case EventSource::Status::kEnd:
      break;
  }
  if (cursor_->in_transaction()) warn_of_cut(cursor_->transaction().start);
  window_->require_opened(*cursor_);
  return end();
}

Capture::Step Capture::take_event() {
  const LogCursor& cursor = *cursor_;
  if (cursor.cut_off()) warn_of_cut(*cursor.cut_off());
  const bool is_wanted = window_->admits(cursor);
  if ((cursor.starts_transaction() || cursor.ends_transaction()) && window_->closes_before(cursor)) return end();
  if (cursor.starts_transaction() && origin_->may_have_skipped_ddl()) schemas_->replace_catalog({});
  if (dump_) dump_->follow(cursor, is_wanted);

  try {
    has_changes_ = assembler_->consume(cursor, is_wanted) && window_->admits_commit(cursor);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kConnection) throw;
    origin_->recover(error);
  }
  return cursor.ends_transaction() ? Step::kTransaction : Step::kEvent;
}

Capture::Step Capture::end() {
  const auto* from = std::get_if<Position>(&window_->from());
  if (!window_->has_opened() && from != nullptr && cursor_->position() < *from) {
    context_.warnings.warn("--until comes before --from, so nothing is printed");
  }
  return Step::kEnd;
}

void Capture::settle_dump(bool takes_effect) {
  if (!takes_effect) dump_.reset();
  if (dump_) dump_->take_effect(cursor_->format().server);
}

void Capture::warn_of_cut(const Position& start) const {
  context_.warnings.warn(
      fmt::format("{}: the log ends inside the transaction that starts here, which is left out", start.to_string()));
}

}  // namespace rowtap
