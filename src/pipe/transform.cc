#include "pipe/transform.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/cache_limit.h"
#include "base/fail.h"
#include "base/words.h"
#include "change/value_text.h"
#include "pipe/transform_hash.h"
#include "pipe/transform_plan.h"
#include "pipe/transform_statements.h"

namespace rowtap {
namespace {

// DDL leaves the plans of old serials behind.
constexpr std::size_t kMostIdleTextBytes = std::size_t{1} << 20;

[[noreturn]] void refuse_partial_row(const SettingOrigin& origin, const Table& table, std::size_t column,
                                     std::string_view need) {
  fail(ErrorKind::kUnsupported,
       "{}: a row of {} lacks the column {}, which {}; set binlog_row_image=FULL on the server and in all sessions",
       origin.text, printable(table.database + '.' + table.name), printable(quoted_name(table.columns[column].name)),
       need);
}

}  // namespace

class Transform::Impl {
 public:
  Impl(const TransformSettings& settings, bool ignores_case)
      : settings_(ignores_case ? settings.ignoring_case() : settings),
        hides_(std::ranges::any_of(settings.blocks, [](const TableBlock& block) { return block.hides(); })) {}

  bool admit(Change& change) {
    if (change.table == nullptr) return admit_statement(settings_, change);
    const TransformPlan& plan = *plan_for(*change.table);
    const OperationSet& wanted = plan.rules.operations;
    if (plan.conditions.empty()) return wanted.has(change.operation);
    if (change.operation == Operation::kUpdate) return admit_update(plan, change);
    return wanted.has(change.operation) &&
           meets(plan, *change.table, change.operation == Operation::kDelete ? change.before : change.after);
  }

  const Change& reshape(const Change& change) {
    result_ = change;
    if (change.table == nullptr) {
      refuse_shard_loss(settings_, change);
      rename(result_.database, result_.table_name, subject_);
      if (change.default_database == change.database) result_.default_database = result_.database;
      rename(result_.new_database, result_.new_table_name, renamed_to_);
      return result_;
    }
    if (hides_) result_.sql = {};
    result_.table = &reshape(*change.table);
    result_.database = result_.table->database;
    result_.table_name = result_.table->name;
    if (shown_->changes_rows) reshape_rows(*shown_);
    return result_;
  }

  const Table& reshape(const Table& table) {
    if (const auto& plan = plan_for(table); plan != shown_) shown_ = plan;
    return shown_->result ? *shown_->result : table;
  }

  [[nodiscard]] Unmatched unmatched_blocks() const {
    const auto is_matched = [this](const MatchPattern& pattern) { return matched_.contains(&pattern); };
    Unmatched found;
    for (const TableBlock& block : settings_.blocks) {
      if (block.is_optional) continue;
      if (block.hides() && std::ranges::none_of(block.patterns, is_matched)) {
        found.leaks.push_back(block.origin.text +
                              ": no table of the pipe matches this, so it would hide nothing; correct it, or set "
                              "optional = true in this block if its tables exist only at other times");
        continue;
      }
      for (const MatchPattern& pattern : block.patterns) {
        if (is_matched(pattern)) continue;
        found.warnings.push_back(
            fmt::format("{}: no table of the pipe matches {} so far", block.origin.text, printable(pattern.text)));
      }
    }
    return found;
  }

 private:
  void note_matches(const Table& table) {
    for (const TableBlock& block : settings_.blocks) {
      for (const MatchPattern& pattern : block.patterns) {
        if (pattern.filter.wants_table(table.database, table.name)) matched_.insert(&pattern);
      }
    }
  }

  const std::shared_ptr<const TransformPlan>& plan_for(const Table& table) {
    if (table.serial == latest_serial_ && table.serial != 0) return latest_;
    auto found = plans_.find(table.serial);
    // A table that no stream made has no serial.
    if (found == plans_.end() || table.serial == 0) {
      note_matches(table);
      auto plan = std::make_shared<const TransformPlan>(settings_, table);
      if (cached_columns_ > kMostCachedColumns) {
        plans_.clear();
        cached_columns_ = 0;
      }
      cached_columns_ += table.columns.size();
      found = plans_.insert_or_assign(table.serial, std::move(plan)).first;
    }
    latest_serial_ = table.serial;
    return latest_ = found->second;
  }

  static bool meets(const TransformPlan& plan, const Table& table, Row row) {
    return std::ranges::all_of(plan.conditions, [&](const TransformPlan::Where& where) {
      for (const std::size_t column : where.test.columns()) {
        if (row[column].is_absent()) refuse_partial_row(*where.origin, table, column, "the condition reads");
      }
      return where.test.holds(row);
    });
  }

  bool admit_update(const TransformPlan& plan, Change& change) {
    const OperationSet& wanted = plan.rules.operations;
    if (!wanted.has(Operation::kInsert) && !wanted.has(Operation::kUpdate) && !wanted.has(Operation::kDelete))
      return false;
    const Table& table = *change.table;
    const bool was_in = meets(plan, table, change.before);
    const bool is_in = meets(plan, table, after_with_key(change));
    if (was_in == is_in) return is_in && wanted.has(Operation::kUpdate);
    const Operation operation = is_in ? Operation::kInsert : Operation::kDelete;
    if (!wanted.has(operation)) return false;
    if (is_in) check_entering_row(plan, table, change.after);
    change.operation = operation;
    (is_in ? change.before : change.after) = {};
    return true;
  }

  // A minimal image leaves out a key that has not changed.
  Row after_with_key(const Change& change) {
    const auto& key = change.table->primary_key;
    const auto is_left_out = [&](std::size_t column) {
      return change.after[column].is_absent() && !change.table->columns[column].generated;
    };
    if (std::ranges::none_of(key, is_left_out)) return change.after;
    completed_.assign(change.after.begin(), change.after.end());
    for (const std::size_t column : key) {
      if (is_left_out(column)) completed_[column] = change.before[column];
    }
    return completed_;
  }

  // The sink has never seen the row, so what this update leaves out it would never learn.
  static void check_entering_row(const TransformPlan& plan, const Table& table, Row row) {
    const auto check = [&](std::size_t column) {
      if (!row[column].is_absent() || table.columns[column].generated) return;
      refuse_partial_row(*plan.conditions.front().origin, table, column,
                         "the sink needs as the row enters the condition");
    };
    for (std::size_t column = 0; !plan.result && column < row.size(); ++column) check(column);
    for (const TransformPlan::Cell& cell : plan.cells) {
      if (cell.source) check(*cell.source);
    }
    for (const TransformPlan::Where& where : plan.conditions) {
      for (const std::size_t column : where.test.columns()) check(column);
    }
  }

  void rename(std::string_view& database, std::string_view& table, TableRules& names) const {
    if (table.empty()) return;
    names = settings_.rules_for(database, table);
    database = names.database;
    table = names.name;
  }

  void reshape_rows(const TransformPlan& plan) {
    const std::size_t width = plan.cells.size();
    const Row before = result_.before;
    const Row after = result_.after;
    values_.resize(2 * width);
    digits_.resize(2 * width * KeyedHash::kDigits);
    for (std::size_t i = 0; i < width; ++i) {
      const TransformPlan::Cell& cell = plan.cells[i];
      if (!cell.source) {
        values_[i] = values_[width + i] = Value::of_string(Value::Kind::kText, plan.shard_name);
        continue;
      }
      if (!before.empty()) values_[i] = covered(cell, before[*cell.source], i);
      if (after.empty()) continue;
      const bool unchanged = !before.empty() && after[*cell.source].is_copy_of(before[*cell.source]);
      values_[width + i] = unchanged ? values_[i] : covered(cell, after[*cell.source], width + i);
    }
    if (!before.empty()) result_.before = {values_.data(), width};
    if (!after.empty()) result_.after = {values_.data() + width, width};
  }

  Value covered(const TransformPlan::Cell& cell, const Value& value, std::size_t slot) {
    if (cell.cover == nullptr || value.is_null() || value.is_absent()) return value;
    const std::string& argument = cell.cover->argument;
    if (cell.cover->action == ColumnSetting::Action::kMask) return Value::of_string(Value::Kind::kText, argument);
    char* const digits = digits_.data() + slot * KeyedHash::kDigits;
    append_plain_text(text_, value);
    hashes_.try_emplace(cell.cover, argument).first->second.write(digits, text_.text());
    text_.clear();
    text_.shrink_to(kMostIdleTextBytes);
    return Value::of_string(Value::Kind::kText, {digits, KeyedHash::kDigits});
  }

  const TransformSettings settings_;
  const bool hides_;
  std::unordered_set<const MatchPattern*> matched_;

  std::unordered_map<std::uint64_t, std::shared_ptr<const TransformPlan>> plans_;
  std::size_t cached_columns_ = 0;
  std::uint64_t latest_serial_ = 0;
  std::shared_ptr<const TransformPlan> latest_;
  std::unordered_map<const ColumnSetting*, KeyedHash> hashes_;
  std::vector<Value> completed_;
  Buffer text_;

  // What the last result of reshape() points into. admit() leaves these alone.
  std::shared_ptr<const TransformPlan> shown_;
  Change result_;
  std::vector<Value> values_;
  std::vector<char> digits_;
  TableRules subject_;
  TableRules renamed_to_;
};

Transform::Transform(const std::shared_ptr<const TransformSettings>& settings, bool ignores_case)
    : impl_(std::make_unique<Impl>(settings ? *settings : TransformSettings{}, ignores_case)) {}

Transform::~Transform() = default;

bool Transform::admit(Change& change) { return impl_->admit(change); }

const Change& Transform::reshape(const Change& change) { return impl_->reshape(change); }

const Table& Transform::reshape(const Table& table) { return impl_->reshape(table); }

Transform::Unmatched Transform::unmatched_blocks() const { return impl_->unmatched_blocks(); }

}  // namespace rowtap
