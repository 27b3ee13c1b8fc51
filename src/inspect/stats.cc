#include "inspect/stats.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>
#include <utility>

#include "binlog/fail_at.h"
#include "capture/row_reader.h"
#include "capture/statement_records.h"
#include "inspect/log_reader.h"

namespace rowtap {
namespace {

constexpr std::size_t kMostListedDdl = 1000;
constexpr std::size_t kMostDdlBytes = 1000;
constexpr std::size_t kMostTalliedPlans = 4096;

std::string start_of(std::string_view sql) {
  if (sql.size() <= kMostDdlBytes) return std::string(sql);
  std::size_t end = kMostDdlBytes;
  while (end > 0 && (static_cast<unsigned char>(sql[end]) & 0xc0) == 0x80) --end;
  return std::string(sql.substr(0, end)) + "...";
}

// The counts of one table under one definition.
struct PlanTally {
  explicit PlanTally(const RowPlan& plan)
      : name{plan.table().database, plan.table().name}, unchanged_bytes(plan.cells.size()) {
    for (const CellPlan& cell : plan.cells) columns.push_back(cell.column != nullptr ? cell.column->name : "(hidden)");
  }

  ObjectName name;
  std::vector<std::string> columns;
  std::vector<std::uint64_t> unchanged_bytes;
  LogStats::Counts counts;
};

class StatsGatherer {
 public:
  StatsGatherer(const LogInput& input, std::size_t top) : log_(input), capture_(log_.capture()), top_(top) {}

  LogStats gather() {
    for (LogReader::Step step = log_.next(); step != LogReader::Step::kEnd; step = log_.next()) {
      if (step == LogReader::Step::kTransaction) take_transaction();
    }
    fold_tallies();
    for (const auto& [name, counts] : tables_) stats_.tables.push_back({name, counts});
    std::ranges::stable_sort(stats_.tables, std::greater(), [](const auto& table) { return table.counts.bytes; });
    auto& columns = stats_.unchanged_columns;
    for (const auto& [name, bytes] : unchanged_bytes_) columns.push_back({name.first, name.second, bytes});
    std::ranges::stable_sort(columns, std::greater(), &LogStats::UnchangedColumn::bytes);
    columns.resize(std::min(columns.size(), top_));
    return std::move(stats_);
  }

 private:
  void take_transaction() {
    counts_ = {};
    began_seconds_ = 0;
    has_statement_ = false;
    Spool& records = capture_.raw().records;
    for (std::uint64_t offset = 0; offset < records.size();) {
      ByteReader reader(records.read_from(offset));
      offset += reader.remaining();
      while (!reader.at_end()) {
        const auto record = reader.read<Record>();
        take_record(record, ByteReader(reader.take(record.size)));
      }
    }
    // A rollback may have left nothing.
    if (counts_.changes() > 0 || has_statement_) count_transaction();
  }

  void take_record(const Record& record, ByteReader payload) {
    if (record.kind == Record::Kind::kOrigin && began_seconds_ == 0) began_seconds_ = record.event_size;
    if (record.kind == Record::Kind::kStatement) take_statement(record, payload);
    if (record.kind != Record::Kind::kRows) return;
    try {
      take_rows(record, payload);
    } catch (const Error& error) {
      fail_at(capture_.raw().file, record.event_offset, error);
    }
  }

  void take_statement(const Record& record, ByteReader payload) {
    // DDL has a record for each table that it names.
    const bool is_repeat = std::exchange(has_statement_, true) && record.event_offset == statement_offset_;
    statement_offset_ = record.event_offset;
    if (record.operation == Operation::kStatement) {
      ++stats_.statements;
    } else if (!is_repeat && ++stats_.ddl_count <= kMostListedDdl) {
      const Subject subject = read_subject(payload);
      stats_.ddl.push_back({commit(), subject.name.database, start_of(as_text(payload.rest()))});
    }
  }

  void take_rows(const Record& record, ByteReader payload) {
    const RowPlan& plan = *record.plan;
    if (plan.refusal) throw Error(*plan.refusal);
    PlanTally& tally = tally_of(plan);
    const Bytes columns = payload.take(column_bitmap_bytes(record.rows_kind, plan.cells.size()));
    LogStats::Counts counts{.bytes = payload.remaining()};
    RowCursor rows(plan, record.rows_kind, columns, payload.rest());
    if (is_update(record.rows_kind)) {
      for (; !rows.at_end(); ++counts.updates) rows.weigh_update(tally.unchanged_bytes, cells_before_);
    } else {
      std::uint64_t& count = record.rows_kind == RowsKind::kInsert ? counts.inserts : counts.deletes;
      for (; !rows.at_end(); ++count) rows.skip_row();
    }
    tally.counts.add(counts);
    counts_.add(counts);
  }

  PlanTally& tally_of(const RowPlan& plan) {
    if (last_tally_ != nullptr && plan.table().serial == last_serial_) return *last_tally_;
    if (tallies_.size() >= kMostTalliedPlans) fold_tallies();
    if (cells_before_.size() < plan.cells.size()) cells_before_.resize(plan.cells.size());
    last_serial_ = plan.table().serial;
    last_tally_ = &tallies_.try_emplace(last_serial_, plan).first->second;
    return *last_tally_;
  }

  void fold_tallies() {
    for (const auto& [serial, tally] : tallies_) {
      tables_[tally.name].add(tally.counts);
      for (std::size_t i = 0; i < tally.columns.size(); ++i) {
        if (tally.unchanged_bytes[i] > 0) unchanged_bytes_[{tally.name, tally.columns[i]}] += tally.unchanged_bytes[i];
      }
    }
    tallies_.clear();
    last_tally_ = nullptr;
  }

  void count_transaction() {
    const TransactionHead& head = capture_.cursor().transaction();
    const std::int64_t micros = head.commit_micros;
    const bool is_first = stats_.transactions++ == 0;
    stats_.first_micros = is_first ? micros : std::min(stats_.first_micros, micros);
    stats_.last_micros = is_first ? micros : std::max(stats_.last_micros, micros);
    stats_.total.add(counts_);
    stats_.timeline.add(micros / 1'000'000, {1, counts_.changes(), counts_.bytes});

    const auto seconds = static_cast<std::uint64_t>(std::max<std::int64_t>(micros / 1'000'000 - began_seconds_, 0));
    const auto rank = [&](std::vector<LogStats::TransactionSize>& list, std::uint64_t measure, auto measure_of) {
      if (measure == 0 || (list.size() == top_ && (list.empty() || measure <= measure_of(list.back())))) return;
      const std::uint64_t end = capture_.cursor().position().offset;
      list.insert(std::ranges::upper_bound(list, measure, std::greater(), measure_of),
                  {commit(), counts_, end - std::min(end, head.start.offset), seconds});
      if (list.size() > top_) list.pop_back();
    };
    rank(stats_.largest, counts_.bytes, [](const LogStats::TransactionSize& size) { return size.counts.bytes; });
    // A start is logged in whole seconds, so the briefest transaction may count as one.
    rank(stats_.longest, seconds > 1 ? seconds : 0, [](const LogStats::TransactionSize& size) { return size.seconds; });
  }

  [[nodiscard]] LogStats::Commit commit() const {
    const TransactionHead& head = capture_.cursor().transaction();
    return {head.start.to_string(), capture_.transaction().id, head.commit_micros};
  }

  LogReader log_;
  Capture& capture_;
  std::size_t top_;
  LogStats stats_;

  // Of the transaction that is being counted.
  LogStats::Counts counts_;
  std::int64_t began_seconds_ = 0;
  bool has_statement_ = false;
  std::uint64_t statement_offset_ = 0;

  // By the table's serial.
  std::unordered_map<std::uint64_t, PlanTally> tallies_;
  std::uint64_t last_serial_ = 0;
  PlanTally* last_tally_ = nullptr;
  std::vector<Bytes> cells_before_;
  std::map<ObjectName, LogStats::Counts> tables_;
  std::map<std::pair<ObjectName, std::string>, std::uint64_t> unchanged_bytes_;
};

}  // namespace

LogStats gather_stats(const LogInput& input, std::size_t top) { return StatsGatherer(input, top).gather(); }

}  // namespace rowtap
