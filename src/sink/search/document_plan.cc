#include "sink/search/document_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/hex.h"
#include "base/words.h"
#include "pipe/sink.h"
#include "sink/search/names.h"

namespace rowtap::search {
namespace {

std::string full_name(const Table& table) { return printable(table.database + '.' + table.name); }

BoundTemplate bind_id(const Rule& rule, const Table& table) {
  if (table.primary_key.empty() && (rule.id.uses(Template::Source::kPrimaryKey) || !rule.id_is_unique)) {
    throw Refusal{fmt::format(
        "{} has no primary key; exclude the table, or give it a rule with id_is_unique = true and an `id` of columns "
        "that tell its rows apart",
        full_name(table))};
  }
  BoundTemplate id(rule.id, table, Escaping::kIfComposite);
  for (const std::size_t column : table.primary_key) {
    if (rule.id_is_unique || std::ranges::count(id.columns(), column) > 0) continue;
    rule.id.origin.fail(fmt::format(
        "it lacks {} of the primary key of {}, so two rows could get one id; add it, or set id_is_unique = true",
        printable(quoted_name(table.columns[column].name)), full_name(table)));
  }
  if (id.slots().front().lead.size() > kLongestIdPrefix) {
    rule.id.origin.fail(fmt::format("more than {} bytes stand before its first column", kLongestIdPrefix));
  }
  return id;
}

// Differs if equal values of two columns may have different texts.
std::string text_form(const Column& column) {
  using enum ColumnType;
  if (column.type == kBinary) return fmt::format("binary({})", column.length);
  if (column.type == kVarBinary || column.type == kBlob) return "binary";
  const std::string digits = column.scale == 0 ? "" : fmt::format(".{}", column.scale);
  return (column.type == kDateTime ? "datetime" : column.type == kTimestamp ? "timestamp" : "") + digits;
}

std::string describe_ids(const BoundTemplate& id, const Table& table) {
  std::string text;
  for (std::size_t i = 0; i < id.slots().size(); ++i) {
    const Column& column = table.columns[id.columns()[i]];
    text += fmt::format("{}{{{}|{}{}}}", i == 0 ? "" : id.slots()[i].lead, column.name, text_form(column),
                        id.slots()[i].escapes ? "%" : "");
  }
  return text + id.tail();
}

}  // namespace

DocumentPlan::DocumentPlan(const Rule& rule, const Table& table)
    : rule_(&rule),
      database_(table.database),
      table_(table.name),
      id_(bind_id(rule, table)),
      id_columns_(describe_ids(id_, table)) {
  index_ = BoundTemplate(rule.index, table, Escaping::kNever);
  std::map<std::string, std::string> columns_by_field;
  for (const Column& column : table.columns) {
    const Field& field = fields_.emplace_back(Field::of(column, rule));
    const auto [other, is_new] = columns_by_field.emplace(field.name, column.name);
    if (is_new) continue;
    throw Refusal{
        printable(fmt::format("the columns {} and {} of {} would both be the field {}; `rename` or `drop` one",
                              quoted_name(other->second), quoted_name(column.name), full_name(table), field.name))};
  }
}

void DocumentPlan::require_logged(Row row, std::size_t column) const {
  if (!row[column].is_absent()) return;
  throw Refusal{fmt::format(
      "the server logged this row without the column {}; set binlog_row_image=FULL on the server and in all sessions",
      printable(quoted_name(fields_[column].column)))};
}

std::string DocumentPlan::render(const BoundTemplate& bound, Row row, std::string_view setting) const {
  std::vector<Value> shown;
  std::deque<std::string> hex;
  for (const std::size_t column : bound.columns()) {
    require_logged(row, column);
    if (row[column].is_null()) {
      throw Refusal{fmt::format("the column {} is NULL, but is part of the `{}` of {}",
                                printable(quoted_name(fields_[column].column)), setting, rule_->name)};
    }
    if (row[column].kind() != Value::Kind::kBytes) continue;
    if (shown.empty()) shown.assign(row.begin(), row.end());
    shown[column] = Value::of_string(Value::Kind::kText, hex.emplace_back(hex_of(as_text(row[column].as_bytes()))));
  }
  thread_local Buffer text;
  bound.render(shown.empty() ? row : Row(shown), text);
  return std::string(text.text());
}

DocumentName DocumentPlan::name_of(Row row) const {
  std::string index = index_name(render(index_, row, "index"));
  if (!is_index_name(index)) {
    throw Refusal{fmt::format("{} gives it no valid index: {}; set another `index`", rule_->name, kIndexNameRules)};
  }
  return {std::move(index), document_id(render(id_, row, "id"), id_.slots().front().lead.size())};
}

std::string DocumentPlan::source_of(Row row) const {
  Buffer out;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    require_logged(row, i);
    fields_[i].append(out, row[i]);
  }
  if (out.empty()) return "{}";
  *out.data() = '{';
  out.push_back('}');
  return std::string(out.text());
}

DocumentPlans plan_documents(const Rules& rules, const Table& table, bool ignores_case) {
  DocumentPlans plans;
  for (const Rule* rule : rules.for_table(table.database, table.name, ignores_case)) {
    const std::string index = fixed_index(*rule, table.database, table.name);
    for (const auto& plan : plans) {
      const Rule& other = plan->rule();
      if (other.index.text == rule->index.text ||
          (!index.empty() && index == fixed_index(other, table.database, table.name))) {
        SettingOrigin{rule->name}.fail(
            fmt::format("{} puts {} into the same index; give each rule its own", other.name, full_name(table)));
      }
    }
    plans.push_back(std::make_shared<const DocumentPlan>(*rule, table));
  }
  return plans;
}

std::string fixed_index(const Rule& rule, std::string_view database, std::string_view table) {
  if (rule.index.depends_on_row()) return {};
  return index_name(BoundTemplate(rule.index, table_for(rule.index, database, table), Escaping::kNever).tail());
}

std::string id_prefix(const Rule& rule, std::string_view database, std::string_view table) {
  return BoundTemplate(rule.id, table_for(rule.id, database, table), Escaping::kIfComposite).slots().front().lead;
}

}  // namespace rowtap::search
