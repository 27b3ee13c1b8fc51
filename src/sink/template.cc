#include "sink/template.h"

#include <algorithm>

#include "base/fail.h"
#include "base/hex.h"
#include "base/words.h"
#include "change/value_text.h"
#include "charset/name_case.h"

namespace rowtap {
namespace {

using Source = Template::Source;

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// `rest` starts behind the opening brace.
Template::Placeholder take_placeholder(std::string_view& rest, const SettingOrigin& origin) {
  Template::Placeholder placeholder;
  std::string& name = placeholder.column;
  if (take(rest, "`")) {
    while (!rest.empty() && (!take(rest, "`") || rest.starts_with('`'))) {
      name += rest.front();
      rest.remove_prefix(1);
    }
  } else {
    name = rest.substr(0, rest.find_first_of("{}|\""));
    rest.remove_prefix(name.size());
    if (name == "db") placeholder.source = Source::kDatabase;
    if (name == "table") placeholder.source = Source::kTable;
    if (name == "pk") placeholder.source = Source::kPrimaryKey;
  }
  placeholder.raw = take(rest, "|raw");
  if (name.empty() || !take(rest, "}")) {
    origin.fail("a placeholder is malformed; write {column} or {column|raw}, and {{ or }} for a brace");
  }
  return placeholder;
}

bool is_from_row(const Template::Placeholder& placeholder) {
  return placeholder.source == Source::kColumn || placeholder.source == Source::kPrimaryKey;
}

// Rewrites what lies behind `start`, from the back.
void escape_from(std::size_t start, Buffer& out, char separator) {
  const auto is_special = [separator](char byte) { return byte == '%' || byte == ':' || byte == separator; };
  const auto count = static_cast<std::size_t>(std::ranges::count_if(out.text().substr(start), is_special));
  if (count == 0) return;
  char* from = out.reserve(2 * count);
  char* to = from + 2 * count;
  out.commit(to);
  while (to != from) {
    const char byte = *--from;
    if (!is_special(byte)) {
      *--to = byte;
      continue;
    }
    to -= 3;
    *to = '%';
    write_hex(to + 1, byte, kCapitalHexDigits);
  }
}

std::string name_text(std::string_view name, bool escapes) {
  Buffer text;
  text.append(name);
  if (escapes) escape_from(0, text, ':');
  return std::string(text.text());
}

std::vector<std::size_t> columns_of(const Template::Placeholder& placeholder, const Table& table,
                                    const SettingOrigin& origin) {
  const std::string table_name = printable(table.database + '.' + table.name);
  if (placeholder.source == Source::kPrimaryKey) {
    if (table.primary_key.empty())
      origin.fail(fmt::format("{} has no primary key for {{pk}}; name columns", table_name));
    return table.primary_key;
  }
  std::vector<std::string> names;
  for (const Column& column : table.columns) {
    if (lower_name(column.name) == lower_name(placeholder.column)) return {names.size()};
    names.push_back(column.name);
  }
  origin.fail(fmt::format("{{{}}} names no column of {}; the nearest is {{{}}}", printable(placeholder.column),
                          table_name, printable(nearest_word(placeholder.column, names))));
}

}  // namespace

Template Template::parse(std::string text, SettingOrigin origin) {
  Template parsed{.text = std::move(text), .origin = std::move(origin)};
  for (std::string_view rest = parsed.text; !rest.empty();) {
    const char first = rest.front();
    if (take(rest, "{{") || take(rest, "}}")) {
      parsed.tail += first;
    } else if (take(rest, "{")) {
      parsed.placeholders.push_back(take_placeholder(rest, parsed.origin));
      parsed.placeholders.back().lead = std::exchange(parsed.tail, {});
    } else if (first == '}') {
      parsed.origin.fail("a } closes no placeholder; write }} for a brace");
    } else {
      parsed.tail += first;
      rest.remove_prefix(1);
    }
  }
  return parsed;
}

bool Template::uses(Source source) const noexcept {
  return std::ranges::count(placeholders, source, &Placeholder::source) > 0;
}

void Template::require_separators() const {
  for (auto at = placeholders.begin(); at != placeholders.end(); ++at) {
    if (!is_from_row(*at) || at->raw || std::none_of(at + 1, placeholders.end(), is_from_row)) continue;
    if (const std::string& next = at[1].lead; next.empty() || next.front() == '%') {
      origin.fail("the values of two rows could run together; put a separator such as : between the columns");
    }
  }
}

BoundTemplate::BoundTemplate(const Template& from, const Table& table, Escaping escaping) {
  for (const Template::Placeholder& placeholder : from.placeholders) {
    tail_ += placeholder.lead;
    if (!is_from_row(placeholder)) {
      tail_ += name_text(placeholder.source == Source::kDatabase ? table.database : table.name,
                         escaping == Escaping::kAlways && !placeholder.raw);
      continue;
    }
    const bool escapes = escaping != Escaping::kNever && !placeholder.raw;
    for (const std::size_t column : columns_of(placeholder, table, from.origin)) {
      if (!slots_.empty() && !tail_.empty()) slots_.back().separator = tail_.front();
      slots_.push_back({std::exchange(tail_, ":"), table.columns[column].type, placeholder.raw, escapes, escapes});
      columns_.push_back(column);
    }
    tail_.clear();
  }
  tail_ += from.tail;
  if (escaping == Escaping::kIfComposite && slots_.size() == 1) slots_.front().escapes = false;
}

void BoundTemplate::render(Row row, Buffer& out) const {
  out.clear();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    out.append(slots_[i].lead);
    const std::size_t start = out.size();
    append_plain_text(out, row[columns_[i]]);
    if (slots_[i].escapes) escape_from(start, out, slots_[i].separator);
  }
  out.append(tail_);
}

bool BoundTemplate::meets_null(Row row) const noexcept {
  return std::ranges::any_of(columns_, [row](std::size_t column) { return row[column].is_null(); });
}

bool BoundTemplate::is_one_column() const noexcept {
  return slots_.size() == 1 && slots_.front().lead.empty() && tail_.empty();
}

Table table_for(const Template& key, std::string_view database, std::string_view name) {
  Table table{.database = std::string(database), .name = std::string(name), .primary_key = {0}};
  for (const Template::Placeholder& placeholder : key.placeholders) {
    table.columns.push_back({.name = placeholder.column, .type = ColumnType::kText});
  }
  return table;
}

}  // namespace rowtap
