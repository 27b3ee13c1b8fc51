#include "inspect/mysqlbinlog/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "base/base64.h"
#include "base/hex.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace rowtap::mysqlbinlog {
namespace {

struct Spelling {
  std::array<char, 4> letters;
  std::uint32_t size;
};

constexpr auto kSpellings = [] {
  constexpr std::string_view kNamed = "\b\f\n\r\t\\'";
  constexpr std::string_view kNames = "bfnrt\\'";
  std::array<Spelling, 256> spellings{};
  for (std::size_t code = 0; code < spellings.size(); ++code) {
    spellings[code] = code < ' ' ? Spelling{{'\\', 'x', kHexDigits[code >> 4], kHexDigits[code & 15]}, 4}
                                 : Spelling{{static_cast<char>(code)}, 1};
  }
  for (std::size_t i = 0; i < kNamed.size(); ++i) {
    spellings[static_cast<unsigned char>(kNamed[i])] = {{'\\', kNames[i]}, 2};
  }
  return spellings;
}();

constexpr std::ptrdiff_t kBlockBytes = 16;

char* write_spelling(char* out, char letter) noexcept {
  const Spelling& spelling = kSpellings[static_cast<unsigned char>(letter)];
  std::memcpy(out, spelling.letters.data(), spelling.letters.size());
  return out + spelling.size;
}

// Needs room for four times the text, and a block.
char* write_escaped(char* out, const char* next, const char* end, [[maybe_unused]] const char* readable_end) noexcept {
#ifdef __SSE2__
  while (next < end && readable_end - next >= kBlockBytes) {
    const __m128i block = _mm_loadu_si128(reinterpret_cast<const __m128i*>(next));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out), block);
    const __m128i control = _mm_cmpeq_epi8(_mm_min_epu8(block, _mm_set1_epi8(' ' - 1)), block);
    const auto special = static_cast<unsigned>(_mm_movemask_epi8(control | _mm_cmpeq_epi8(block, _mm_set1_epi8('\'')) |
                                                                 _mm_cmpeq_epi8(block, _mm_set1_epi8('\\'))));
    if (special == 0 && end - next > kBlockBytes) {
      next += kBlockBytes;
      out += kBlockBytes;
      continue;
    }
    const std::ptrdiff_t plain = std::countr_zero(special);
    if (plain >= end - next) return out + (end - next);
    out = write_spelling(out + plain, next[plain]);
    next += plain + 1;
  }
#endif
  for (; next < end; ++next) out = write_spelling(out, *next);
  return out;
}

}  // namespace

void put_quoted(Buffer& out, std::string_view text, const char* readable_end) {
  // So that a huge text doesn't reserve four times its size.
  constexpr std::size_t kPieceBytes = std::size_t{64} << 10;
  out.push_back('\'');
  while (!text.empty()) {
    const std::size_t size = std::min(text.size(), kPieceBytes);
    out.commit(write_escaped(out.reserve(4 * size + kBlockBytes), text.data(), text.data() + size, readable_end));
    text.remove_prefix(size);
  }
  out.push_back('\'');
}

// Many lines are encoded at once, since the vector code can't finish a single one.
void put_base64_lines(Buffer& out, Bytes bytes) {
  constexpr std::size_t kLineBytes = 57;
  constexpr std::size_t kLineLetters = base64_size(kLineBytes);
  constexpr std::size_t kLines = 64;
  std::array<char, kLines * kLineLetters> letters;
  while (!bytes.empty()) {
    const Bytes piece = bytes.first(std::min(bytes.size(), kLines * kLineBytes));
    const char* const end = write_base64(letters.data(), piece);
    char* to = out.reserve(letters.size() + kLines);
    for (const char* line = letters.data(); line < end; line += kLineLetters) {
      std::memcpy(to, line, kLineLetters);
      to += std::min<std::size_t>(end - line, kLineLetters);
      *to++ = '\n';
    }
    out.commit(to);
    bytes = bytes.subspan(piece.size());
  }
}

void put_commented(Buffer& out, std::string_view prefix, std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = std::min(text.find('\n'), text.size());
    if (size > 0) put(out, prefix, text.substr(0, size), '\n');
    text.remove_prefix(std::min(size + 1, text.size()));
  }
}

void put_general(Buffer& out, double number, int digits) {
  constexpr std::size_t kRoom = 40;
  char* const start = out.reserve(kRoom);
  out.commit(std::to_chars(start, start + kRoom, number, std::chars_format::general, digits).ptr);
}

}  // namespace rowtap::mysqlbinlog
