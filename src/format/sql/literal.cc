#include "format/sql/literal.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/column_types.h"
#include "base/fail.h"
#include "base/words.h"
#include "change/value_text.h"
#include "charset/charset.h"
#include "format/sql/json_expression.h"
#include "format/sql/text.h"

namespace rowtap::sql {
namespace {

using Kind = Value::Kind;

bool are_simple(const std::vector<std::string>& labels) {
  std::set<std::string> seen;
  return std::ranges::all_of(labels, [&seen](const std::string& label) {
    const std::string folded = option_spelling(label);
    return !label.empty() && !label.ends_with(' ') &&
           folded.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789- ") == std::string::npos &&
           seen.insert(folded).second;
  });
}

void append_time(Buffer& out, const Value& value) {
  out.push_back('\'');
  const std::size_t start = out.size();
  append_plain_text(out, value);
  if (value.kind() == Kind::kTimestamp) {
    std::replace(out.data() + start, out.data() + out.size(), 'T', ' ');
    out.truncate(out.size() - 1);  // The Z.
  }
  out.push_back('\'');
}

}  // namespace

void append_double(Buffer& out, double number) {
  if (!std::isfinite(number)) fail(ErrorKind::kUnsupported, "it holds a number that is not finite");
  const std::size_t start = out.size();
  out.commit(write_double(out.reserve(kScalarTextRoom), number));
  // Without an exponent it would be a DECIMAL.
  if (out.text().find('e', start) == std::string_view::npos) out.append("e0");
}

ColumnLiterals::ColumnLiterals(const Column& column, ServerVersion server)
    : column_(&column),
      server_(server),
      name_(identifier(column.name)),
      has_simple_labels_(are_simple(column.labels)) {}

bool ColumnLiterals::holds_text() const noexcept { return is_text_type(column_->type); }

void ColumnLiterals::append_value(Buffer& out, const Value& value) const {
  switch (value.kind()) {
    case Kind::kAbsent:
    case Kind::kNull:
      return out.append("NULL");
    case Kind::kSigned:
    case Kind::kUnsigned:
    case Kind::kDecimal:
      return append_plain_text(out, value);
    case Kind::kFloat:  // The server compares it as a double, so its own shortest digits would not be equal to it.
      return append_double(out, value.as_float());
    case Kind::kDouble:
      return append_double(out, value.as_double());
    case Kind::kDate:
    case Kind::kDateTime:
    case Kind::kTime:
    case Kind::kTimestamp:
      return append_time(out, value);
    case Kind::kEnum:
    case Kind::kSet:
      if (has_simple_labels_ && value.as_unsigned() != 0) return append_quoted(out, value.as_text());
      out.commit(write_unsigned(out.reserve(kScalarTextRoom), value.as_unsigned()));
      return append_hint(out, value.as_text());
    case Kind::kText:
    case Kind::kJson:
      return append_utf8(out, value.as_text());
    case Kind::kVector:
      return append_hex(out, value.as_text());
    case Kind::kBytes:
      if (column_->type == ColumnType::kJson) return append_json_expression(out, value.as_bytes(), server_);
      return append_stored_bytes(out, value.as_text());
  }
}

// Several codes of a character set may stand for one character of Unicode, or for none, so such text is not converted.
void ColumnLiterals::append_stored_bytes(Buffer& out, std::string_view bytes) const {
  const Charset* charset = holds_text() ? Charset::named(column_->charset, server_.flavor) : nullptr;
  // Servers refuse an ill-formed literal of these sets, though a column may take its bytes.
  if (charset != nullptr && !charset->is_utf8() && charset->name() != "ascii") {
    out.push_back('_');
    out.append(charset->name());
    out.push_back(' ');
  }
  append_hex(out, bytes);
  if (charset != nullptr) append_hint(out, charset->to_utf8(bytes.substr(0, 256)));
}

void ColumnLiterals::append_lookup(Buffer& out, const Value& value) const {
  // Beside a number, a SET is signed on some servers and a double on others.
  const bool is_wide_set = value.kind() == Kind::kSet && !has_simple_labels_ && column_->labels.size() > 32;
  if (is_wide_set || value.kind() == Kind::kVector) {  // A VECTOR can't be compared with bytes.
    out.append("CAST(" + name_ + (is_wide_set ? " AS UNSIGNED)" : " AS BINARY)"));
  } else {
    out.append(name_);
  }
  if (value.is_null()) return out.append(" IS NULL");
  out.append(" = ");
  append_value(out, value);
}

bool ColumnLiterals::has_loose_lookup(const Value& value) const noexcept {
  return !value.is_null() && (holds_text() || column_->type == ColumnType::kJson);
}

void ColumnLiterals::append_exact_test(Buffer& out, const Value& value) const {
  if (!has_loose_lookup(value)) return append_lookup(out, value);
  if (column_->type == ColumnType::kJson) {
    // As JSON, 1 equals 1.0; as text, a date equals a string.
    append_lookup(out, value);
    out.append(" AND ");
  }
  out.append("CAST(");
  out.append(name_);
  out.append(" AS BINARY) = ");
  if (holds_text()) return append_bytes(out, value.as_text());
  out.append("CAST(");
  append_value(out, value);
  out.append(" AS BINARY)");
}

}  // namespace rowtap::sql
