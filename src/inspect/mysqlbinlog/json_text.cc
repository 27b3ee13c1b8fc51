#include "inspect/mysqlbinlog/json_text.h"

#include <optional>
#include <vector>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "inspect/mysqlbinlog/text.h"
#include "value/json_binary.h"
#include "value/json_value.h"

namespace rowtap::mysqlbinlog {
namespace {

// The text is this version's, whichever server wrote the document.
constexpr ServerVersion kImitated{Flavor::kMySql, 80402};

// The only escapes in a date or in base64 are the latter's line ends.
std::string_view unquoted(Buffer& json) {
  char* out = json.data();
  for (const char* next = out + 1; *next != '"'; ++next) {
    const bool ends_line = *next == '\\';
    *out++ = ends_line ? '\n' : *next;
    if (ends_line) ++next;
  }
  json.commit(out);
  return json.text();
}

bool is_string_like(const JsonValue& value) {
  constexpr std::uint8_t kDecimal = 246;
  return value.type == JsonType::kString ||
         (value.type == JsonType::kOpaque && ByteReader(value.bytes).u8() != kDecimal);
}

// A document that is one string, date or blob has no quotes or escapes.
std::string_view text_of(Bytes document, Buffer& scratch) {
  constexpr std::uint8_t kVarString = 253;
  const JsonValue root = JsonValue::root_of(document);
  ByteReader reader(root.bytes);
  if (root.type == JsonType::kString || (root.type == JsonType::kOpaque && reader.u8() == kVarString)) {
    return as_text(read_json_counted(reader));
  }
  scratch.clear();
  append_json_text(scratch, document, kImitated);
  return is_string_like(root) ? unquoted(scratch) : scratch.text();
}

struct JsonEdit {
  std::string_view function;
  std::string_view path;
  std::optional<Bytes> value;
};

std::vector<JsonEdit> read_edits(Bytes bytes) {
  enum Operation { kReplace = 0, kInsert = 1, kRemove = 2 };
  std::vector<JsonEdit> edits;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const unsigned operation = reader.u8();
    if (operation > kRemove) fail(ErrorKind::kCorrupt, "a partial JSON update has an unknown operation");
    JsonEdit& edit = edits.emplace_back(JsonEdit{"JSON_REMOVE", reader.length_encoded_text()});
    if (operation == kReplace) edit.function = "JSON_REPLACE";
    if (operation == kInsert) edit.function = edit.path.ends_with(']') ? "JSON_ARRAY_INSERT" : "JSON_INSERT";
    if (operation != kRemove) edit.value = reader.take(reader.length_encoded());
  }
  return edits;
}

void put_argument(Buffer& out, Bytes document, Buffer& scratch) {
  const JsonValue root = JsonValue::root_of(document);
  const std::string_view text = text_of(document, scratch);
  if (is_string_like(root)) return put_quoted(out, text);
  if (!root.is_container()) return out.append(text);
  out.append("CAST(");
  put_quoted(out, text);
  out.append(" AS JSON)");
}

}  // namespace

void put_json(Buffer& out, Bytes document, Buffer& scratch) { put_quoted(out, text_of(document, scratch)); }

// A run of edits of one kind shares a call, and the last run is the outermost.
void put_json_edits(Buffer& out, Bytes edits, std::string_view column, Buffer& scratch) {
  constexpr std::string_view kNextLine = "\n###      ";
  const std::vector<JsonEdit> list = read_edits(edits);
  const auto ends_run = [&list](std::size_t i) {
    return i + 1 == list.size() || list[i + 1].function != list[i].function;
  };
  for (std::size_t i = list.size(); i-- > 0;) {
    if (ends_run(i)) put(out, i + 1 == list.size() ? "" : kNextLine, list[i].function, '(');
  }
  out.append(column);
  for (std::size_t i = 0; i < list.size(); ++i) {
    put(out, ',', i == 0 ? " " : kNextLine);
    put_quoted(out, list[i].path);
    if (list[i].value) {
      out.append(", ");
      put_argument(out, *list[i].value, scratch);
    }
    if (ends_run(i)) out.push_back(')');
  }
}

}  // namespace rowtap::mysqlbinlog
