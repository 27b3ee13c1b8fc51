#include "base/json_escape.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/avx2.h"
#include "base/cpu.h"
#include "base/hex.h"
#include "base/word.h"

namespace rowtap {
namespace {

// How one byte is written. All eight bytes are copied, and `size` of them kept.
struct Spelling {
  std::array<char, 7> text;
  std::uint8_t size;
};

constexpr auto kSpellings = [] {
  std::array<Spelling, 256> spellings{};
  for (unsigned byte = 0; byte < 256; ++byte) spellings[byte] = {{static_cast<char>(byte)}, 1};
  for (unsigned byte = 0; byte < 0x20; ++byte) {
    spellings[byte] = {{'\\', 'u', '0', '0', kHexDigits[byte >> 4], kHexDigits[byte & 15]}, 6};
  }
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  for (std::size_t i = 0; i < kSpecial.size(); ++i) {
    spellings[static_cast<std::uint8_t>(kSpecial[i])] = {{'\\', kLetters[i]}, 2};
  }
  return spellings;
}();

char* write_each(char* out, const char* from, std::size_t count) noexcept {
  for (std::size_t i = 0; i < count; ++i) {
    const Spelling& spelling = kSpellings[static_cast<std::uint8_t>(from[i])];
    std::memcpy(out, &spelling, sizeof spelling);
    out += spelling.size;
  }
  return out;
}

// `word` holds the `count` bytes at `from`.
inline char* write_word(char* out, std::uint64_t word, const char* from, std::size_t count) noexcept {
  if (needs_json_escape(word)) return write_each(out, from, count);
  std::memcpy(out, &word, sizeof word);
  return out + count;
}

#ifdef __x86_64__

// For each choice among eight bytes, the shuffle that puts byte 8, a backslash, before the chosen ones.
alignas(16) constexpr auto kBackslashShuffles = [] {
  std::array<std::array<std::uint8_t, 16>, 256> shuffles{};
  for (unsigned chosen = 0; chosen < 256; ++chosen) {
    std::size_t size = 0;
    for (std::uint8_t i = 0; i < 8; ++i) {
      if ((chosen >> i & 1) != 0) shuffles[chosen][size++] = 8;
      shuffles[chosen][size++] = i;
    }
  }
  return shuffles;
}();

[[gnu::target("avx2")]] inline char* write_backslashed(char* out, __m128i eight_and_backslash,
                                                       unsigned chosen) noexcept {
  store16(out, _mm_shuffle_epi8(eight_and_backslash, load16(kBackslashShuffles[chosen].data())));
  return out + 8 + std::popcount(chosen);
}

// `block` holds the `count` bytes at `from`, then zeros. Quotes cost no branch each, as JSON text is full of them.
[[gnu::target("avx2"), gnu::always_inline]] inline char* write_block(char* out, __m128i block, const char* from,
                                                                     std::size_t count) noexcept {
  const __m128i backslashes = _mm_set1_epi8('\\');
  const __m128i is_control = _mm_cmpeq_epi8(_mm_min_epu8(block, _mm_set1_epi8(0x1f)), block);
  if ((static_cast<unsigned>(_mm_movemask_epi8(is_control)) & ((1U << count) - 1)) != 0) [[unlikely]] {
    return write_each(out, from, count);
  }
  const auto chosen = static_cast<unsigned>(
      _mm_movemask_epi8(_mm_cmpeq_epi8(block, _mm_set1_epi8('"')) | _mm_cmpeq_epi8(block, backslashes)));
  if (chosen == 0) {
    store16(out, block);
    return out + count;
  }
  out = write_backslashed(out, _mm_unpacklo_epi64(block, backslashes), chosen & 0xff);
  out = write_backslashed(out, _mm_unpackhi_epi64(block, backslashes), chosen >> 8);
  return out - (16 - count);
}

[[gnu::target("avx2")]] inline bool is_plain(__m256i block) noexcept {
  const __m256i special = _mm256_cmpeq_epi8(_mm256_min_epu8(block, _mm256_set1_epi8(0x1f)), block) |
                          _mm256_cmpeq_epi8(block, _mm256_set1_epi8('"')) |
                          _mm256_cmpeq_epi8(block, _mm256_set1_epi8('\\'));
  return _mm256_movemask_epi8(special) == 0;
}

[[gnu::target("avx2"), gnu::noinline]] char* write_with_escapes(char* out, std::string_view text) noexcept {
  const char* from = text.data();
  std::size_t rest = text.size();
  for (; rest >= 32; from += 32, rest -= 32) {
    const __m256i block = load32(from);
    if (is_plain(block)) {
      store32(out, block);
      out += 32;
    } else {
      out = write_block(out, load16(from), from, 16);
      out = write_block(out, load16(from + 16), from + 16, 16);
    }
  }
  if (rest >= 16) {
    out = write_block(out, load16(from), from, 16);
    from += 16;
    rest -= 16;
  }
  return write_block(out, load_tail(text, rest), from, rest);
}

// Most text needs no escape, so it is copied first, and done again if it does.
[[gnu::target("avx2")]] char* write_json_escaped_avx2(char* out, std::string_view text) noexcept {
  if (text.size() < 32) return write_with_escapes(out, text);
  const std::size_t last = text.size() - 32;
  const __m256i two = _mm256_set1_epi8(2);
  const __m256i backslash = _mm256_set1_epi8('\\');
  // Flipping bit 1 moves '"' next to the control codes. A backslash counts as zero.
  const auto ranks = [&](std::size_t at) __attribute__((target("avx2"))) {
    const __m256i block = load32(text.data() + at);
    store32(out + at, block);
    return _mm256_andnot_si256(_mm256_cmpeq_epi8(block, backslash), block ^ two);
  };
  __m256i lowest = ranks(last);
  for (std::size_t at = 0; at < last; at += 32) lowest = _mm256_min_epu8(lowest, ranks(at));
  const __m256i special = _mm256_subs_epu8(_mm256_set1_epi8(0x21), lowest);
  return _mm256_testz_si256(special, special) != 0 ? out + text.size() : write_with_escapes(out, text);
}

#endif

}  // namespace

char* write_json_escaped_portable(char* out, std::string_view text) noexcept {
  const char* from = text.data();
  std::size_t rest = text.size();
  for (; rest >= 8; from += 8, rest -= 8) out = write_word(out, load<std::uint64_t>(from), from, 8);
  return write_word(out, load_short_spaced(from, rest), from, rest);
}

char* write_json_escaped(char* out, std::string_view text) noexcept {
#ifdef __x86_64__
  if (kUseAvx2) return write_json_escaped_avx2(out, text);
#endif
  return write_json_escaped_portable(out, text);
}

}  // namespace rowtap
