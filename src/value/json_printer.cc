#include "value/json_printer.h"

#include <string>
#include <type_traits>

#include "base/digits.h"
#include "base/json_escape.h"
#include "base/short_text.h"
#include "base/utf8.h"
#include "value/json_scalar.h"

namespace rowtap {
namespace {

template <typename Integer>
void append_integer(Buffer& out, Integer number) {
  constexpr std::size_t kRoom = 24;
  char* const start = out.reserve(kRoom);
  out.commit(std::is_signed_v<Integer> ? write_signed(start, number) : write_unsigned(start, number));
}

void append_literal(Buffer& out, std::uint8_t literal) {
  switch (literal) {
    case 0:
      return out.append("null");
    case 1:
      return out.append("true");
    case 2:
      return out.append("false");
    default:
      fail(ErrorKind::kCorrupt, "a JSON document has a literal that is not null, true or false");
  }
}

// Most keys and many values are short ASCII that needs no escape.
bool append_if_short_and_plain(Buffer& out, std::string_view text) {
  constexpr std::size_t kShortBytes = 32;
  char* const start = out.reserve(kShortBytes + 10);
  if (text.size() > kShortBytes || !copy_if_plain(start + 1, text)) return false;
  start[0] = start[text.size() + 1] = '"';
  out.commit(start + text.size() + 2);
  return true;
}

// Returns whether the text was valid UTF-8.
[[gnu::noinline]] bool append_any_string(Buffer& out, std::string_view text) {
  std::string repaired;
  if (!is_utf8(text)) {
    repaired.resize(text.size());
    text = {repaired.data(), write_repaired_utf8(repaired.data(), text)};
  }
  out.push_back('"');
  while (!text.empty()) {
    const std::string_view piece =
        text.substr(0, 1 << 16);  // So that a huge string doesn't reserve six times its size.
    out.commit(write_json_escaped(out.reserve(json_escaped_room(piece.size())), piece));
    text.remove_prefix(piece.size());
  }
  out.push_back('"');
  return repaired.empty();
}

}  // namespace

void JsonPrinter::print(const JsonValue& value) {
  if (value.is_container()) {
    print_stored_container(value);
  } else {
    print_scalar(value);
  }
}

// Flattened, so that a scalar member costs no call.
[[gnu::flatten, gnu::noinline]] void JsonPrinter::print_stored_container(const JsonValue& value) {
  with_json_container(value, budget_, [&](const auto& members) {
    print_container(value.is_object(), members, [this](const JsonValue& member) { print(member); });
  });
}

void JsonPrinter::print_scalar(const JsonValue& value) {
  ByteReader reader(value.bytes);
  switch (value.type) {
    case JsonType::kLiteral:
      return append_literal(out_, reader.u8());
    case JsonType::kInt16:
      return append_integer(out_, reader.read<std::int16_t>());
    case JsonType::kUint16:
      return append_integer(out_, reader.u16());
    case JsonType::kInt32:
      return append_integer(out_, reader.read<std::int32_t>());
    case JsonType::kUint32:
      return append_integer(out_, reader.u32());
    case JsonType::kInt64:
      return append_integer(out_, reader.read<std::int64_t>());
    case JsonType::kUint64:
      return append_integer(out_, reader.u64());
    case JsonType::kDouble:
      return append_json_double(out_, reader.read<double>(), server_);
    case JsonType::kString:
      return print_string(as_text(read_json_counted(reader)));
    case JsonType::kOpaque:
      return print_opaque(reader);
    default:
      fail(ErrorKind::kCorrupt, "a JSON document has a value of the unknown type {}", static_cast<int>(value.type));
  }
}

void JsonPrinter::print_string(std::string_view text) {
  budget_.spend(text.size());
  if (!append_if_short_and_plain(out_, text) && !append_any_string(out_, text)) well_formed_ = false;
}

[[gnu::noinline]] void JsonPrinter::print_opaque(ByteReader reader) {
  constexpr std::uint8_t kVarString = 253;
  const std::uint8_t sql_type = reader.u8();
  const Bytes bytes = read_json_counted(reader);
  // 5.7 stores the binary results of functions under this type, and later servers show them as text, be it
  // valid or not. Where it is not, base64 keeps the bytes.
  if (sql_type == kVarString && server_.is_mysql_from(80000) && is_utf8(as_text(bytes))) {
    return print_string(as_text(bytes));
  }
  budget_.spend(bytes.size());
  append_json_opaque(out_, sql_type, bytes);
}

bool append_json_text(Buffer& out, Bytes document, ServerVersion server) {
  JsonPrinter printer(out, JsonBudget(document.size()), server);
  printer.print(JsonValue::root_of(document));
  return printer.well_formed();
}

}  // namespace rowtap
