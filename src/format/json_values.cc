#include "format/json_values.h"

#include <cmath>

#include "change/value_text.h"

namespace rowtap {
namespace {

std::string_view not_finite(double number) {
  if (std::isnan(number)) return R"("NaN")";
  return number < 0 ? R"("-Infinity")" : R"("Infinity")";
}

}  // namespace

// In pieces, since the room for the worst case is six times the text.
void append_long_json_string(Buffer& out, std::string_view text) {
  constexpr std::size_t kPieceBytes = std::size_t{64} << 10;
  out.push_back('"');
  for (std::size_t at = 0; at < text.size(); at += kPieceBytes) {
    out.commit(write_json_escaped(out.reserve(json_escaped_room(kPieceBytes)), text.substr(at, kPieceBytes)));
  }
  out.push_back('"');
}

void append_json_field(Buffer& out, std::string_view lead, std::uint64_t number) {
  out.append(lead);
  out.commit(write_unsigned(out.reserve(kScalarTextRoom), number));
}

void append_compact_json(Buffer& out, std::string_view document) {
  char* next = out.reserve(document.size());
  bool in_string = false;
  for (std::size_t at = 0; at < document.size(); ++at) {
    const char byte = document[at];
    *next = byte;
    in_string = in_string != (byte == '"');
    next += in_string || byte != ' ' ? 1 : 0;
    if (byte == '\\' && at + 1 < document.size()) *next++ = document[++at];
  }
  out.commit(next);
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
