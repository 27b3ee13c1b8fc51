#include "format/table_writer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/words.h"
#include "change/row_images.h"
#include "change/value_text.h"
#include "format/sql/text.h"
#include "format/transaction_line.h"

namespace rowtap {
namespace {

using Kind = Value::Kind;

constexpr std::string_view kBold = "\x1b[1m";
constexpr std::string_view kFaint = "\x1b[2m";
constexpr std::string_view kRed = "\x1b[31m";
constexpr std::string_view kGreen = "\x1b[32m";
constexpr std::size_t kShownBytes = 200;

bool continues_char(char byte) noexcept { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

std::size_t char_count(std::string_view text) noexcept {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_char));
}

bool is_string(const Value& value) noexcept { return value.kind() >= Kind::kText && value.kind() != Kind::kVector; }

// Where to start two long values so that their first difference is in sight.
std::size_t start_near_difference(const Value& before, const Value& after) noexcept {
  constexpr std::size_t kLeadBytes = 20;
  if (!is_string(before) || !is_string(after)) return 0;
  const std::string_view text = before.as_text();
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(text, after.as_text()).in1 - text.begin());
  return same < kShownBytes - kLeadBytes ? 0 : same - kLeadBytes;
}

bool is_shown(const Change& change, std::size_t column) noexcept {
  if (change.after.empty()) return !change.before[column].is_absent();
  return !change.after[column].is_absent() &&
         (change.before.empty() || !is_same_value(change.before[column], change.after[column]));
}

}  // namespace

void TableWriter::append(const Change& change) {
  if (const std::uint64_t last = std::exchange(transaction_serial_, change.transaction->serial);
      last != transaction_serial_) {
    if (last != 0) out_.push_back('\n');
    append_colored(printable(transaction_line(*change.transaction)), kFaint);
    out_.push_back('\n');
  }
  std::string heading = std::string(to_string(change.operation)) + ' ' + printable(change.database);
  if (!change.table_name.empty()) heading += '.' + printable(change.table_name);
  append_colored(heading, kBold);
  if (change.operation == Operation::kUpdate) append_key(change);
  out_.push_back('\n');
  if (!change.sql.empty() && (change.table == nullptr || change.row_index == 0)) {
    for (const std::string_view line : split_at('\n', change.sql)) out_.append("  | " + printable(line) + '\n');
  }
  if (change.table != nullptr) append_columns(change);
}

void TableWriter::append_key(const Change& change) {
  for (const std::size_t column : change.table->primary_key) {
    out_.append("  " + printable(change.table->columns[column].name) + '=');
    append_value(change.before[column], {});
  }
}

void TableWriter::append_columns(const Change& change) {
  const std::vector<Column>& columns = change.table->columns;
  std::size_t width = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (is_shown(change, i)) width = std::max(width, char_count(printable(columns[i].name)));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!is_shown(change, i)) continue;
    const std::string name = printable(columns[i].name);
    out_.append("  " + name + std::string(width - char_count(name) + 2, ' '));
    const bool has_both = change.operation == Operation::kUpdate;
    const std::size_t start = has_both ? start_near_difference(change.before[i], change.after[i]) : 0;
    if (!change.before.empty()) append_value(change.before[i], kRed, start);
    if (has_both) out_.append(" -> ");
    if (!change.after.empty()) append_value(change.after[i], kGreen, start);
    out_.push_back('\n');
  }
}

void TableWriter::append_value(const Value& value, std::string_view color, std::size_t first_byte) {
  if (value.is_null() || value.is_absent()) return append_colored(value.is_null() ? "NULL" : "(not logged)", color);
  scratch_.clear();
  if (!is_string(value)) {
    append_plain_text(scratch_, value);
    return append_colored(scratch_.text(), color);
  }
  const std::string_view whole = value.as_text();
  const bool is_text = value.kind() != Kind::kBytes;
  const auto boundary = [&](std::size_t at) {
    while (is_text && at > 0 && at < whole.size() && continues_char(whole[at])) --at;
    return std::min(at, whole.size());
  };
  const std::size_t start = boundary(first_byte);
  const std::size_t end = boundary(first_byte + kShownBytes);
  const std::string_view part = whole.substr(start, end - start);
  if (start > 0) scratch_.append("...");
  if (is_text) {
    sql::append_quoted(scratch_, printable(part));
  } else {
    sql::append_hex(scratch_, part);
  }
  if (end < whole.size()) scratch_.append("...");
  if (part.size() < whole.size()) scratch_.append(" (" + std::to_string(whole.size()) + " bytes)");
  append_colored(scratch_.text(), color);
}

void TableWriter::append_colored(std::string_view text, std::string_view color) {
  const bool is_colored = uses_color_ && !color.empty();
  if (is_colored) out_.append(color);
  out_.append(text);
  if (is_colored) out_.append("\x1b[0m");
}

}  // namespace rowtap
