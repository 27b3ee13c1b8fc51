#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/base64.h"
#include "base/buffer.h"
#include "base/json_escape.h"

// Values as JSON, appended to a buffer.
namespace rowtap {

template <std::size_t kSize>
char* write_literal(char* out, const char (&text)[kSize]) noexcept {
  std::memcpy(out, text, kSize - 1);
  return out + kSize - 1;
}

// A longer text is escaped in pieces, since the room for the worst case is six times the text.
inline constexpr std::size_t kJsonPieceBytes = std::size_t{64} << 10;
void append_long_json_string(Buffer& out, std::string_view text);

inline void append_json_string(Buffer& out, std::string_view text) {
  if (text.size() > kJsonPieceBytes) [[unlikely]] {
    return append_long_json_string(out, text);
  }
  char* next = out.reserve(json_escaped_room(text.size()) + 2);
  *next++ = '"';
  next = write_json_escaped(next, text);
  *next++ = '"';
  out.commit(next);
}

// `lead` is JSON, such as `,"name":`.
inline void append_json_field(Buffer& out, std::string_view lead, std::string_view text) {
  out.append(lead);
  append_json_string(out, text);
}
void append_json_field(Buffer& out, std::string_view lead, std::uint64_t number);

// A valid document without the blanks between its tokens, as it is or in a string.
void append_compact_json(Buffer& out, std::string_view document);
void append_compact_json_string(Buffer& out, std::string_view document);

void append_json_base64(Buffer& out, Bytes bytes);

// JSON has no NaN and no infinity, which a VECTOR can hold; they become strings.
void append_json_float(Buffer& out, float number);
void append_json_double(Buffer& out, double number);
// An array of the little-endian floats in `floats`.
void append_json_vector(Buffer& out, Bytes floats);

}  // namespace rowtap
