#include "format/sql/json_expression.h"

#include <cstdint>
#include <limits>
#include <string>

#include "base/utf8.h"
#include "format/sql/literal.h"
#include "format/sql/text.h"
#include "value/json_printer.h"
#include "value/json_scalar.h"

namespace rowtap::sql {
namespace {

enum SqlType : std::uint8_t {
  kTimestamp = 7,
  kDate = 10,
  kTime = 11,
  kDatetime = 12,
  kVarChar = 15,
  kBit = 16,
  kDecimal = 246,
  kVarString = 253,
};

class JsonExpression {
 public:
  JsonExpression(Buffer& out, std::size_t document_bytes, ServerVersion server) noexcept
      : out_(out), budget_(document_bytes), server_(server) {}

  // The text of most documents gives them back, and reads best.
  void append_root(const JsonValue& root) {
    if (JsonBudget budget = budget_; survives_as_text(root, budget, 0)) return append_text(root);
    if (!root.is_container()) out_.append("JSON_EXTRACT(JSON_ARRAY(");
    append_member(root, 0);
    if (!root.is_container()) out_.append("), '$[0]')");
  }

 private:
  // The server's parser rounds some doubles wrongly, and picks an integer's sign by its size.
  static bool survives_as_text(const JsonValue& value, JsonBudget& budget, unsigned depth) {
    if (depth > kMaxJsonDepth) fail(ErrorKind::kCorrupt, "a JSON document is nested too deeply");
    ByteReader reader(value.bytes);
    const auto is_text = [&budget](std::string_view text) {
      budget.spend(text.size());
      return is_utf8(text);
    };
    if (value.type == JsonType::kString) return is_text(as_text(read_json_counted(reader)));
    if (value.type == JsonType::kInt64) return reader.read<std::int64_t>() <= std::numeric_limits<std::int32_t>::max();
    if (!value.is_container()) {
      return value.type == JsonType::kLiteral || value.type == JsonType::kInt16 || value.type == JsonType::kInt32;
    }
    bool survives = true;
    with_json_container(value, budget, [&](const auto& members) {
      for (std::size_t i = 0; survives && i < members.count(); ++i) {
        survives =
            (!value.is_object() || is_text(members.key(i))) && survives_as_text(members.value(i), budget, depth + 1);
      }
    });
    return survives;
  }

  std::string_view text_of(const JsonValue& value) {
    text_.clear();
    JsonPrinter(text_, budget_, server_).print(value);
    return text_.text();
  }

  void append_text(const JsonValue& value) {
    out_.append("CAST(");
    append_utf8(out_, text_of(value));
    out_.append(" AS JSON)");
  }

  void append_string(std::string_view text) {
    budget_.spend(text.size());
    append_utf8(out_, text);
  }

  // As an argument of JSON_ARRAY or JSON_OBJECT.
  void append_member(const JsonValue& value, unsigned depth) {
    if (depth > kMaxJsonDepth) fail(ErrorKind::kCorrupt, "a JSON document is nested too deeply");
    if (value.is_container()) return append_container(value, depth);
    ByteReader reader(value.bytes);
    switch (value.type) {
      case JsonType::kLiteral:
        return append_text(value);
      case JsonType::kUint16:
      case JsonType::kUint32:
      case JsonType::kUint64:
        return append_cast(text_of(value), "UNSIGNED");
      case JsonType::kDouble:
        return append_double(out_, reader.read<double>());
      case JsonType::kString:
        return append_string(as_text(read_json_counted(reader)));
      case JsonType::kOpaque:
        return append_opaque(reader);
      default:
        return append_cast(text_of(value), "SIGNED");
    }
  }

  void append_container(const JsonValue& value, unsigned depth) {
    out_.append(value.is_object() ? "JSON_OBJECT(" : "JSON_ARRAY(");
    with_json_container(value, budget_, [&](const auto& members) {
      for (std::size_t i = 0; i < members.count(); ++i) {
        if (i != 0) out_.append(", ");
        if (value.is_object()) {
          append_string(members.key(i));
          out_.append(", ");
        }
        append_member(members.value(i), depth + 1);
      }
    });
    out_.push_back(')');
  }

  void append_opaque(ByteReader reader) {
    const std::uint8_t type = reader.u8();
    const Bytes bytes = read_json_counted(reader);
    budget_.spend(bytes.size());
    // MySQL 5.7 gives each way of writing bytes a type of its own.
    if (type == kVarChar || ((type == kBit || type == kVarString) && !server_.is_mysql_from(80000))) {
      out_.append(type == kVarChar ? "_binary " : type == kVarString ? "BINARY " : "");
      return append_hex(out_, as_text(bytes));
    }
    text_.clear();
    append_json_opaque(text_, type, bytes);
    if (type == kDecimal) {
      ByteReader layout(bytes);
      const unsigned precision = layout.u8();
      const unsigned scale = layout.u8();
      // Arithmetic gives more places than a column or a CAST may have, but a literal keeps them.
      if (precision > 65 || scale > 30) return out_.append(text_.text());
      return append_cast(text_.text(), fmt::format("DECIMAL({}, {})", precision, scale));
    }
    if (type != kTimestamp && type != kDate && type != kTime && type != kDatetime) {
      fail(ErrorKind::kUnsupported, "its JSON holds a binary value (base64:type{}) that no SQL expression gives", type);
    }
    const std::string time(text_.text().substr(1, text_.size() - 2));
    append_cast('\'' + time + '\'', type == kDate ? "DATE" : type == kTime ? "TIME(6)" : "DATETIME(6)");
  }

  void append_cast(std::string_view literal, std::string_view type) {
    out_.append(fmt::format("CAST({} AS {})", literal, type));
  }

  Buffer& out_;
  JsonBudget budget_;
  ServerVersion server_;
  Buffer text_;
};

}  // namespace

void append_json_expression(Buffer& out, Bytes document, ServerVersion server) {
  JsonExpression(out, document.size(), server).append_root(JsonValue::root_of(document));
}

}  // namespace rowtap::sql
