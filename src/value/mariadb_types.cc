#include "value/mariadb_types.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/hex.h"
#include "base/unpacker.h"

namespace rowtap {
namespace {

template <std::size_t kSize>
std::array<std::uint8_t, kSize> padded(Bytes cell, std::string_view type) {
  if (cell.size() > kSize)
    fail(ErrorKind::kCorrupt, "a value of type {} has {} bytes, not {}", type, cell.size(), kSize);
  std::array<std::uint8_t, kSize> bytes{};
  std::transform(cell.begin(), cell.end(), bytes.begin(), std::to_integer<std::uint8_t>);
  return bytes;
}

template <typename Number>
char* write_joined(char* out, std::span<const Number> numbers, char separator, int base) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (i != 0) *out++ = separator;
    out = std::to_chars(out, out + 4, numbers[i], base).ptr;
  }
  return out;
}

char* write_dotted(char* out, std::span<const std::uint8_t> bytes) { return write_joined(out, bytes, '.', 10); }
char* write_words(char* out, std::span<const std::uint16_t> words) { return write_joined(out, words, ':', 16); }
char* write_text(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

}  // namespace

// Tables hold some versions of UUID with their parts swapped, but the log has every version in the order of its text.
char* write_uuid(char* out, Bytes cell) { return write_uuid_text(out, padded<16>(cell, "UUID")); }

char* write_inet4(char* out, Bytes cell) { return write_dotted(out, padded<4>(cell, "INET4")); }

// Unlike inet_ntop, the server also shortens a single zero word to `::`.
char* write_inet6(char* out, Bytes cell) {
  const auto bytes = padded<16>(cell, "INET6");
  std::array<std::uint16_t, 8> words{};
  std::size_t gap_start = 0;  // The first of the longest runs of zero words.
  std::size_t gap_size = 0;
  for (std::size_t i = 0, run = 0; i < words.size(); ++i) {
    words[i] = bytes[2 * i] << 8 | bytes[2 * i + 1];
    run = words[i] == 0 ? run + 1 : 0;
    if (run > gap_size) {
      gap_start = i + 1 - run;
      gap_size = run;
    }
  }
  if (gap_size == 0) return write_words(out, words);
  if (gap_start == 0 && (gap_size == 6 || (gap_size == 5 && words[5] == 0xffff))) {
    return write_dotted(write_text(out, gap_size == 6 ? "::" : "::ffff:"), std::span(bytes).last(4));
  }
  out = write_text(write_words(out, std::span(words).first(gap_start)), "::");
  return write_words(out, std::span(words).subspan(gap_start + gap_size));
}

// The first byte is zero before plain contents. Otherwise its high half names the method, bit 3 says that the zlib
// wrapper is left out, and the low bits give the width of the big-endian size that follows.
void append_uncompressed_cell(Buffer& out, Bytes cell, std::size_t max_bytes) {
  constexpr unsigned kPlain = 0;
  constexpr unsigned kZlib = 8;
  if (cell.empty()) return;
  ByteReader reader(cell);
  const std::uint8_t header = reader.u8();
  const unsigned method = header >> 4;
  if (method != kPlain && method != kZlib) {
    fail(ErrorKind::kCorrupt, "a COMPRESSED value uses the unknown method {}", method);
  }
  const std::uint64_t size = method == kPlain ? reader.remaining() : reader.uint_be(header & 7);
  if (size > max_bytes) {
    fail(ErrorKind::kCorrupt, "a COMPRESSED value has {} bytes where its column holds at most {}", size, max_bytes);
  }
  if (method == kPlain) {
    out.append(reader.rest());
  } else {
    append_unpacked(out, (header & 8) != 0 ? Packing::kRawDeflate : Packing::kZlib, reader.rest(), size);
  }
}

}  // namespace rowtap
