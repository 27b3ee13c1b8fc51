#include "value/json_printer.h"

#include <charconv>
#include <cstring>
#include <string>

#include "base/json_escape.h"
#include "base/utf8.h"
#include "base/word.h"
#include "value/json_scalar.h"

namespace rowtap {
namespace {

template <typename Integer>
void append_integer(Buffer& out, Integer number) {
  constexpr std::size_t kRoom = 20;
  char* const start = out.reserve(kRoom);
  out.commit(std::to_chars(start, start + kRoom, number).ptr);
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

// Copies a string of at most 16 bytes, if it is ASCII that needs no escape. Most keys and many values are.
bool append_if_short_and_plain(Buffer& out, std::string_view text) {
  const std::size_t size = text.size();
  if (size > 16) return false;
  const std::size_t tail_start = size < 8 ? 0 : size - 8;
  const auto head = size < 8 ? load_short_spaced(text.data(), size) : load<std::uint64_t>(text.data());
  const auto tail = size < 8 ? head : load<std::uint64_t>(text.data() + tail_start);
  if (has_non_ascii(head | tail) || needs_json_escape(head) || needs_json_escape(tail)) return false;
  char* const start = out.reserve(18);
  start[0] = '"';
  std::memcpy(start + 1, &head, 8);
  std::memcpy(start + 1 + tail_start, &tail, 8);
  start[size + 1] = '"';
  out.commit(start + size + 2);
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
      return append_integer<std::int32_t>(out_, reader.read<std::int16_t>());
    case JsonType::kUint16:
      return append_integer<std::int32_t>(out_, reader.u16());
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
