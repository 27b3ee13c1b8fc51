#include "format/json_values.h"

#include <cmath>

#include "change/value_text.h"

namespace rowtap {
namespace {

std::string_view not_finite(double number) {
  if (std::isnan(number)) return R"("NaN")";
  return number < 0 ? R"("-Infinity")" : R"("Infinity")";
}

// A valid document has no control code in its strings, so only quotes and backslashes need escapes.
template <bool kEscapes>
char* write_compact(char* out, std::string_view document) noexcept {
  // Bytes up to this one are left out: blanks between tokens, and none in a string.
  unsigned char highest_dropped = ' ';
  for (std::size_t at = 0; at < document.size(); ++at) {
    const char byte = document[at];
    if (byte != '"' && byte != '\\') {
      *out = byte;
      out += static_cast<unsigned char>(byte) > highest_dropped ? 1 : 0;
      continue;
    }
    if (kEscapes) *out++ = '\\';
    *out++ = byte;
    if (byte == '"') {
      highest_dropped ^= ' ';
    } else if (++at < document.size()) {
      if (kEscapes && (document[at] == '"' || document[at] == '\\')) *out++ = '\\';
      *out++ = document[at];
    }
  }
  return out;
}

}  // namespace

void append_long_json_string(Buffer& out, std::string_view text) {
  out.push_back('"');
  for (std::size_t at = 0; at < text.size(); at += kJsonPieceBytes) {
    out.commit(write_json_escaped(out.reserve(json_escaped_room(kJsonPieceBytes)), text.substr(at, kJsonPieceBytes)));
  }
  out.push_back('"');
}

void append_json_field(Buffer& out, std::string_view lead, std::uint64_t number) {
  out.append(lead);
  out.commit(write_unsigned(out.reserve(kScalarTextRoom), number));
}

void append_compact_json(Buffer& out, std::string_view document) {
  out.commit(write_compact<false>(out.reserve(document.size()), document));
}

void append_compact_json_string(Buffer& out, std::string_view document) {
  char* const next = write_literal(out.reserve(2 * document.size() + 2), "\"");
  out.commit(write_literal(write_compact<true>(next, document), "\""));
}

void append_json_base64(Buffer& out, Bytes bytes) {
  char* next = out.reserve(base64_size(bytes.size()) + 2);
  *next++ = '"';
  next = write_base64(next, bytes);
  *next++ = '"';
  out.commit(next);
}

void append_json_float(Buffer& out, float number) {
  if (!std::isfinite(number)) return out.append(not_finite(number));
  out.commit(write_float(out.reserve(kScalarTextRoom), number));
}

void append_json_double(Buffer& out, double number) {
  if (!std::isfinite(number)) return out.append(not_finite(number));
  out.commit(write_double(out.reserve(kScalarTextRoom), number));
}

void append_json_vector(Buffer& out, Bytes floats) {
  out.push_back('[');
  for (std::size_t at = 0; at + sizeof(float) <= floats.size(); at += sizeof(float)) {
    if (at > 0) out.push_back(',');
    append_json_float(out, load<float>(&floats[at]));
  }
  out.push_back(']');
}

}  // namespace rowtap
