#include "sink/redis/table_rule.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/words.h"
#include "change/value_text.h"
#include "pipe/sink.h"

namespace rowtap::redis {
namespace {

bool has_all(const std::vector<std::size_t>& columns, const std::vector<std::size_t>& wanted) {
  return std::ranges::all_of(wanted, [&](std::size_t column) { return std::ranges::count(columns, column) > 0; });
}

// Since 1970, taking dates as UTC.
std::optional<std::chrono::microseconds> time_of(const Value& value) {
  using namespace std::chrono;
  if (value.kind() == Value::Kind::kTime || value.kind() == Value::Kind::kTimestamp) return value.as_time();
  if (value.kind() != Value::Kind::kDate && value.kind() != Value::Kind::kDateTime) return std::nullopt;
  const DateTime time = value.as_date_time();
  // A zero month or day counts as the first.
  const sys_days midnight(year(time.year) / std::max<int>(time.month, 1) / std::max<int>(time.day, 1));
  return midnight.time_since_epoch() + hours(time.hour) + minutes(time.minute) + seconds(time.second) +
         microseconds(time.microsecond);
}

std::optional<double> number_of(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

bool uses_primary_key(const Rule& rule) {
  const auto uses = [](const std::optional<Template>& text) {
    return text && text->uses(Template::Source::kPrimaryKey);
  };
  return rule.key.uses(Template::Source::kPrimaryKey) || uses(rule.field) || uses(rule.value) || uses(rule.score);
}

}  // namespace

TableRule::TableRule(const Rule& rule, const Table& table) : rule_(&rule), key_(rule.key, table, rule.key_escaping()) {
  if (const auto& part = rule.has_members() ? rule.value : rule.field) part_ = {*part, table, Escaping::kIfComposite};
  if (const auto& value = rule.has_members() ? rule.score : rule.value) value_ = {*value, table, Escaping::kNever};

  place_columns_ = key_.columns();
  place_columns_.insert(place_columns_.end(), part_.columns().begin(), part_.columns().end());
  content_columns_ = value_.columns();
  if (!rule.value && (rule.type == Rule::Type::kString || rule.type == Rule::Type::kHash)) {
    content_columns_.resize(table.columns.size());
    std::iota(content_columns_.begin(), content_columns_.end(), 0);
  }
  place_is_unique_ = !table.primary_key.empty() && has_all(place_columns_, table.primary_key);
  needs_whole_rows_ = !has_all(table.primary_key, place_columns_) || !has_all(table.primary_key, content_columns_);
}

bool TableRule::locate(Row row, Entry& entry) const {
  if (key_.meets_null(row) || part_.meets_null(row)) return false;
  key_.render(row, entry.key);
  part_.render(row, entry.part);
  return true;
}

bool TableRule::fill(const Table& table, Row row, Entry& entry, JsonWriter& json) const {
  entry.value.clear();
  entry.fields.clear();
  if (rule_->has_members()) return !rule_->score || fill_score(row, entry);
  if (rule_->value) {
    value_.render(row, entry.value);
    return !(value_.is_one_column() && value_.meets_null(row));
  }
  if (rule_->is_row_hash()) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!row[i].is_null()) append_plain_text(entry.fields.add(table.columns[i].name), row[i]);
    }
    return entry.fields.word_count() > 0;
  }
  json.clear();
  json.append_row(table, row);
  entry.value.append(json.text());
  return true;
}

// Redis finds a bad score only when the batch is half done.
bool TableRule::fill_score(Row row, Entry& entry) const {
  if (value_.meets_null(row)) return false;
  value_.render(row, entry.value);
  const auto time = value_.is_one_column() ? time_of(row[value_.columns().front()]) : std::nullopt;
  const auto score = time ? std::chrono::duration<double>(*time).count() : number_of(entry.value.text());
  if (!score) {
    throw Refusal{fmt::format("{}: the score of {} in {} is not a number", rule_->score->origin.text,
                              printable(entry.part.text()), printable(entry.key.text()))};
  }
  entry.value.clear();
  entry.value.commit(write_double(entry.value.reserve(kScalarTextRoom), *score));
  return true;
}

// A whole row is known by its primary key, since an ALTER may have changed the rest since it was written.
bool TableRule::mark_owner(const Table& table, Row row, Entry& entry, JsonWriter& json) const {
  if (rule_->value) return fill(table, row, entry, json);
  entry.value.clear();
  entry.fields.clear();
  thread_local std::vector<Value> one_cell;
  for (const std::size_t column : table.primary_key) {
    if (rule_->is_row_hash()) {
      append_plain_text(entry.fields.add(table.columns[column].name), row[column]);
      continue;
    }
    one_cell.assign(row.size(), Value());
    one_cell[column] = Value::null();
    json.clear();
    json.append_row(table, one_cell);
    const std::size_t name_size = json.text().size() - std::string_view("{null}").size();
    one_cell[column] = row[column];
    json.clear();
    json.append_row(table, one_cell);
    const std::string_view member = json.text().substr(1, json.text().size() - 2);
    entry.fields.add(member.substr(0, name_size)).append(member.substr(name_size));
  }
  return true;
}

std::vector<TableRule> bind_rules(const Rules& rules, const Table& table, bool ignores_case) {
  const std::string name = printable(table.database + '.' + table.name);
  std::vector<TableRule> bound;
  for (const Rule* rule : rules.for_table(table.database, table.name, ignores_case)) {
    if (table.primary_key.empty() && uses_primary_key(*rule)) {
      throw Refusal{fmt::format(
          "{} has no primary key, which {} needs; exclude the table, or give it a rule whose templates name columns",
          name, rule->name)};
    }
    const TableRule added(*rule, table);
    for (const TableRule& other : bound) {
      if (rule->stores() && other.rule().stores() && rule->type != other.rule().type &&
          rule->key.text == other.rule().key.text) {
        rule->key.origin.fail(fmt::format("for {}, {} puts a {} at the same key; give each rule its own", name,
                                          other.rule().name, other.rule().type_name()));
      }
    }
    bound.push_back(added);
  }
  return bound;
}

}  // namespace rowtap::redis
