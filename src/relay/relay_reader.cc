#include "relay/relay_reader.h"

#include "base/cache_limit.h"
#include "capture/planner.h"
#include "capture/statement_records.h"
#include "change/serial.h"

namespace rowtap {
namespace {

// Less than a stream takes, since there may be many readers.
constexpr std::size_t kMemoryBytes = std::size_t{2} << 20;

}  // namespace

RelayReader::RelayReader(const RelayLog& log, RelayMark mark, RelayChoice choice, Warnings& warnings)
    : cursor_(log, std::move(mark)), choice_(std::move(choice)), warnings_(&warnings), raw_{Spool(kMemoryBytes)} {}

RelayReader::Step RelayReader::next() {
  const std::optional<Frame> frame = cursor_.next(SegmentReader::Wanted::kAll);
  if (!frame) return Step::kAtHead;
  if (frame->kind == FrameKind::kHead) {
    plans_.clear();
    planned_columns_ = 0;
  }
  if (frame->kind != FrameKind::kRecords && frame->kind != FrameKind::kCommit) return Step::kBusy;
  if (!std::exchange(is_gathering_, true)) begin_transaction();
  try {
    take_records(frame->body);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    cursor_.fail_damaged(error.what());
  }
  if (frame->kind == FrameKind::kRecords) return Step::kBusy;

  is_gathering_ = false;
  const Commit& commit = cursor_.commit();
  if (raw_.has_changes) {
    describe(commit.head, transaction_);
    transaction_.thread_id = commit.thread_id;
    transaction_.xid = commit.xid;
    raw_.file = commit.rows_file.empty() ? commit.head.start.file : commit.rows_file;
  }
  return Step::kTransaction;
}

void RelayReader::begin_transaction() {
  if (cursor_.ignores_case() && !std::exchange(has_folded_filter_, true))
    choice_.filter = choice_.filter.ignoring_case();
  raw_.records.clear();
  raw_.plans.clear();
  arrivals_.clear();
  framing_ = {};
  raw_.has_changes = false;
  transaction_.serial = next_serial();
}

void RelayReader::take_records(Bytes bytes) {
  for (ByteReader records(bytes); !records.at_end();) {
    Record record;
    const Bytes payload = read_record(records, record);
    if (record.kind == Record::Kind::kRows) {
      take_rows(record, payload);
    } else if (record.kind == Record::Kind::kStatement) {
      take_statement(record, payload);
    } else if (record.kind == Record::Kind::kFraming) {
      framing_ = ByteReader(payload).read<Framing>();
    } else if (record.kind != Record::Kind::kRowsQuery || choice_.with_sql) {
      raw_.records.append(record, {payload});
      raw_.has_changes = raw_.has_changes || record.kind == Record::Kind::kRefusal;
    }
  }
}

RelayReader::CachedPlan& RelayReader::plan_at(std::uint64_t offset) {
  if (const auto found = plans_.find(offset); found != plans_.end()) return found->second;
  if (planned_columns_ > kMostCachedColumns) {
    plans_.clear();
    planned_columns_ = 0;
  }
  StoredPlan stored = cursor_.plan_at(offset);
  const Bytes description = as_bytes(stored.description);
  const TableMap name = parse_mapped_name(description);
  const PlanChoice choice{choice_.filter.wants_table(name.database, name.table) && allows(name.database, name.table),
                          choice_.unknown_schema == UnknownSchema::kPositional};
  auto plan = make_plan(description, stored.server, std::move(stored.shape), std::move(stored.doubt), choice);
  planned_columns_ += plan->cells.size() + 1;
  return plans_.emplace(offset, CachedPlan{std::move(plan)}).first->second;
}

bool RelayReader::allows(std::string_view database, std::string_view table) const {
  return table.empty() || !choice_.allows_table || choice_.allows_table(database, table);
}

void RelayReader::take_rows(Record record, Bytes payload) {
  CachedPlan& cached = plan_at(std::exchange(record.count, 0));
  const RowPlan& plan = *cached.plan;
  if (!plan.wanted) {
    ByteReader rows(payload);
    const Bytes columns = rows.take(column_bitmap_bytes(record.rows_kind, plan.cells.size()));
    return raw_.records.append(
        {.kind = Record::Kind::kSkipped, .count = count_rows(plan, record.rows_kind, columns, rows.rest())});
  }
  if (std::exchange(cached.last_user, transaction_.serial) != transaction_.serial) raw_.plans.push_back(cached.plan);
  record.plan = &plan;
  raw_.records.append(record, {payload});
  raw_.has_changes = true;
}

void RelayReader::take_statement(const Record& record, Bytes payload) {
  ByteReader rest(payload);
  Subject subject = read_subject(rest);
  const std::string_view sql = as_text(rest.rest());
  bool is_wanted = false;
  if (record.operation != Operation::kStatement) {
    is_wanted = is_delivered(subject, choice_.filter) &&
                (allows(subject.name.database, subject.name.table) ||
                 (subject.renamed_to && allows(subject.renamed_to->database, subject.renamed_to->table)));
    if (is_wanted && subject.renamed_to && !choice_.filter.wants_table(subject.name.database, subject.name.table)) {
      arrivals_.push_back(*subject.renamed_to);
    }
  } else {
    const LoggedDml dml{std::exchange(subject.renamed_to, std::nullopt).value_or(ObjectName{}),
                        mark().at.place.position.file, record.event_offset, sql.empty()};
    try {
      const TableFilter no_table({}, {"*"});
      is_wanted = is_delivered(dml, allows(dml.table.database, dml.table.table) ? choice_.filter : no_table,
                               choice_.statements == Statements::kEmit, *warnings_);
    } catch (const Error& error) {
      append_refusal(raw_.records, record, error);
      raw_.has_changes = true;
    }
  }
  if (!is_wanted) return raw_.records.append({.kind = Record::Kind::kSkipped, .count = 1});
  append_statement(raw_.records, record, subject, sql);
  raw_.has_changes = true;
}

}  // namespace rowtap
