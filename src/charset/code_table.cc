#include "charset/code_table.h"

#include <iconv.h>

#include <algorithm>
#include <cstring>

#include "base/fail.h"
#include "base/utf8.h"

namespace rowtap {
namespace {

constexpr ByteRange kEucKana = {0xa0, 0xdf};  // MySQL stores 8E A0, though it is no character.
constexpr ByteRange kEucByte = {0xa1, 0xfe};
constexpr ByteRange kGbByte = {0x81, 0xfe};
constexpr ByteRange kGbDigit = {'0', '9'};

// A table has the one- and two-byte codes at their own numbers, and the longer ones behind them.
constexpr std::size_t kShortCodes = 0x10000;
// GB 18030's four-byte codes count up through what is left of the basic plane and, after a gap, through the others.
constexpr std::size_t kGbBasicCodes = 39420;
constexpr std::size_t kGbFirstSupplementary = 189000;

std::uint8_t byte_at(std::string_view text, std::size_t at) noexcept {
  return at < text.size() ? static_cast<std::uint8_t>(text[at]) : 0;  // No code goes on with a zero.
}

bool any_has(std::span<const ByteRange> ranges, std::uint8_t byte) noexcept {
  return std::any_of(ranges.begin(), ranges.end(), [byte](ByteRange range) { return range.has(byte); });
}

std::size_t slot_of(std::string_view code) noexcept {
  const auto byte = [code](std::size_t at) -> std::size_t { return byte_at(code, at); };
  switch (code.size()) {
    case 1:
      return byte(0);
    case 2:
      return byte(0) << 8 | byte(1);
    case 3:
      return kShortCodes + (byte(1) - 0xa1) * 94 + (byte(2) - 0xa1);
    default:
      return kShortCodes + (((byte(0) - 0x81) * 10 + (byte(1) - '0')) * 126 + (byte(2) - 0x81)) * 10 + (byte(3) - '0');
  }
}

// Visits the well-formed codes between two big-endian numbers, in order.
template <typename Visit>
void for_each_code(const CodeShape& shape, std::uint32_t first, std::uint32_t last, Visit visit) {
  for (std::uint32_t number = first; number <= last; ++number) {
    std::array<char, 4> bytes{};
    std::size_t size = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
      if (number >> shift != 0 || shift == 0) bytes[size++] = static_cast<char>(number >> shift);
    }
    const std::string_view code(bytes.data(), size);
    if (shape.code_bytes(code) == size) visit(code);
  }
}

template <typename Visit>
void for_each_tabled_code(const CodeShape& shape, Visit visit) {
  for_each_code(shape, 0, shape.max_bytes == 1 ? 0xff : 0xffff, visit);
  if (shape.max_bytes == 3) for_each_code(shape, 0x8fa1a1, 0x8ffefe, visit);
  if (shape.max_bytes < 4) return;
  for (std::uint32_t lead = 0x81; lead <= 0x84; ++lead) {
    for (std::uint32_t digit = '0'; digit <= '9'; ++digit) {
      for (std::uint32_t third = kGbByte.first; third <= kGbByte.last; ++third) {
        const std::uint32_t prefix = lead << 24 | digit << 16 | third << 8;
        for_each_code(shape, prefix | '0', prefix | '9', visit);
      }
    }
  }
}

class Iconv {
 public:
  Iconv(std::string_view charset_name, const char* encoding) : handle_(iconv_open("UTF-32LE", encoding)) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
      fail(ErrorKind::kUnsupported,
           "text in the character set {} can't be read, because this system's iconv has no module for {}; install the "
           "C library's gconv modules (libc6 on Debian, glibc-gconv-extra on Red Hat)",
           charset_name, encoding);
    }
  }
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() { iconv_close(handle_); }

  // '?' unless the code is one character of the basic plane.
  char16_t character(std::string_view code) {
    std::array<char, 4> input{};
    char* from = input.data();
    std::size_t unread = code.copy(from, input.size());
    char32_t result = U'?';
    char* to = reinterpret_cast<char*>(&result);
    std::size_t room = sizeof result;
    iconv(handle_, &from, &unread, &to, &room);
    return unread == 0 && result <= 0xffff ? static_cast<char16_t>(result) : u'?';
  }

 private:
  iconv_t handle_;
};

}  // namespace

std::size_t CodeShape::code_bytes(std::string_view text) const noexcept {
  const std::uint8_t first = byte_at(text, 0);
  if (first < 0x80 || high_singles.has(first)) return 1;
  const std::uint8_t second = byte_at(text, 1);
  if (any_has(leads, first) && any_has(trails, second)) return 2;
  if (max_bytes == 3) {
    if (first == 0x8e && kEucKana.has(second)) return 2;
    if (first == 0x8f && kEucByte.has(second) && kEucByte.has(byte_at(text, 2))) return 3;
  }
  if (max_bytes == 4 && kGbByte.has(first) && kGbDigit.has(second) && kGbByte.has(byte_at(text, 2)) &&
      kGbDigit.has(byte_at(text, 3))) {
    return 4;
  }
  return 0;
}

CodeTable::CodeTable(std::string_view charset_name, const TableRecipe& recipe)
    : shape_(recipe.shape), entries_(shape_.max_bytes == 1 ? 0x100 : kShortCodes) {
  if (recipe.iconv_name == nullptr) {
    for_each_tabled_code(recipe.shape, [&](std::string_view code) { set(code, byte_at(code, 0)); });
  } else {
    Iconv nearest(charset_name, recipe.iconv_name);
    for_each_tabled_code(recipe.shape, [&](std::string_view code) { set(code, nearest.character(code)); });
  }
  for (const Correction& correction : recipe.corrections) {
    char16_t next = correction.character;
    const bool counts_up = next != u'?' && next != u'\ufffd';
    for_each_code(recipe.shape, correction.first, correction.last,
                  [&](std::string_view code) { set(code, counts_up ? next++ : next); });
  }
}

void CodeTable::set(std::string_view code, char16_t character) {
  const std::size_t slot = slot_of(code);
  if (slot >= entries_.size()) entries_.resize(slot + 1);
  std::array<char, 4> utf8{};
  const auto size = static_cast<std::uint8_t>(write_utf8_char(utf8.data(), character) - utf8.data());
  entries_[slot] = {{utf8[0], utf8[1], utf8[2]}, size};
}

char* CodeTable::Entry::write(char* out) const noexcept {
  const std::size_t kept = size;
  std::memcpy(out, this, sizeof *this);
  return out + kept;
}

Charset::Converted CodeTable::write_utf8(char* out, std::string_view text) const noexcept {
  const Entry* const entries = entries_.data();
  bool well_formed = true;
  while (!text.empty()) {
    const std::size_t first = byte_at(text, 0);
    std::size_t bytes = 1;
    if (entries[first].size != 0) {  // Always so in a single-byte set.
      out = entries[first].write(out);
    } else if (const Entry& pair = entries[first << 8 | byte_at(text, 1)]; pair.size != 0) {
      out = pair.write(out);
      bytes = 2;
    } else if (const std::size_t long_bytes = shape_.code_bytes(text); long_bytes != 0) {
      out = write_long_code(out, {text.data(), long_bytes});
      bytes = long_bytes;
    } else {
      *out++ = '?';
      well_formed = false;
    }
    text.remove_prefix(bytes);
  }
  return {out, well_formed};
}

char* CodeTable::write_long_code(char* out, std::string_view code) const noexcept {
  const std::size_t slot = slot_of(code);
  if (slot < kShortCodes + kGbBasicCodes) return entries_[slot].write(out);
  const std::size_t above_basic_plane = slot - kShortCodes - kGbFirstSupplementary;  // Wraps around in the gap.
  return write_utf8_char(out, above_basic_plane < 0x100000 ? 0x10000 + above_basic_plane : U'?');
}

}  // namespace rowtap
