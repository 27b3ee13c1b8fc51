#include "base/utf8.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/avx2.h"
#include "base/cpu.h"
#include "base/word.h"

namespace rowtap {
namespace {

// A validating automaton. A state is a bit offset: a byte's row holds the next state for each state, six bits each,
// so a step is one load that doesn't depend on the state, and one shift.
enum State : std::uint8_t {
  kBad = 0,
  kStart = 6,
  kNeedsOne = 12,
  kNeedsTwo = 18,
  kNeedsThree = 24,
  kAfterE0 = 30,
  kAfterEd = 36,
  kAfterF0 = 42,
  kAfterF4 = 48,
};

constexpr auto kSteps = [] {
  std::array<std::uint64_t, 256> rows{};
  const auto step = [&rows](State from, unsigned first, unsigned last, State to) {
    for (unsigned byte = first; byte <= last; ++byte) rows[byte] |= std::uint64_t{to} << from;
  };
  step(kStart, 0x00, 0x7f, kStart);
  step(kStart, 0xc2, 0xdf, kNeedsOne);
  step(kStart, 0xe0, 0xe0, kAfterE0);
  step(kStart, 0xe1, 0xec, kNeedsTwo);
  step(kStart, 0xed, 0xed, kAfterEd);
  step(kStart, 0xee, 0xef, kNeedsTwo);
  step(kStart, 0xf0, 0xf0, kAfterF0);
  step(kStart, 0xf1, 0xf3, kNeedsThree);
  step(kStart, 0xf4, 0xf4, kAfterF4);
  step(kNeedsOne, 0x80, 0xbf, kStart);
  step(kNeedsTwo, 0x80, 0xbf, kNeedsOne);
  step(kNeedsThree, 0x80, 0xbf, kNeedsTwo);
  step(kAfterE0, 0xa0, 0xbf, kNeedsOne);
  step(kAfterEd, 0x80, 0x9f, kNeedsOne);
  step(kAfterF0, 0x90, 0xbf, kNeedsTwo);
  step(kAfterF4, 0x80, 0x8f, kNeedsTwo);
  return rows;
}();

#ifdef __x86_64__

// `text` has at least 32 bytes.
[[gnu::target("avx2")]] bool is_long_ascii_avx2(std::string_view text) noexcept {
  __m256i seen = load32(text.data() + text.size() - 32);
  for (std::size_t at = 0; at + 32 < text.size(); at += 32) seen = _mm256_or_si256(seen, load32(text.data() + at));
  return _mm256_movemask_epi8(seen) == 0;
}

// The method of Keiser and Lemire, "Validating UTF-8 in less than one instruction per byte": each kind of wrong pair of
// neighbours has a bit, and a pair is wrong if that bit is set for all three of the nibbles that decide it.
struct PairTables {
  std::array<std::uint8_t, 16> first_high, first_low, second_high;
};

constexpr PairTables kWrongPairs = [] {
  // A set of nibbles is a mask of 16 bits.
  struct Kind {
    unsigned first_high, first_low, second_high;
  };
  constexpr std::array<Kind, 8> kKinds = {{
      {0xf000, 0xffff, 0xf0ff},  // A lead byte without a continuation.
      {0x00ff, 0xffff, 0x0f00},  // A continuation after ASCII.
      {0x1000, 0x0003, 0x0f00},  // C0 and C1: overlong.
      {0x4000, 0x0001, 0x0300},  // E0 80 to E0 9F: overlong.
      {0x4000, 0x2000, 0x0c00},  // ED A0 to ED BF: a surrogate.
      {0x8000, 0xffe1, 0x0100},  // F0 8x: overlong. F5 8x and up: too large.
      {0x8000, 0xfff0, 0x0e00},  // F4 90 and up: too large.
      {0x0f00, 0xffff, 0x0f00},  // Two continuations, which is right only as a third or fourth byte.
  }};
  PairTables tables{};
  for (unsigned bit = 0; bit < kKinds.size(); ++bit) {
    for (unsigned nibble = 0; nibble < 16; ++nibble) {
      tables.first_high[nibble] |= (kKinds[bit].first_high >> nibble & 1) << bit;
      tables.first_low[nibble] |= (kKinds[bit].first_low >> nibble & 1) << bit;
      tables.second_high[nibble] |= (kKinds[bit].second_high >> nibble & 1) << bit;
    }
  }
  return tables;
}();

[[gnu::target("avx2")]] inline __m256i by_low_nibble(const std::array<std::uint8_t, 16>& table,
                                                     __m256i bytes) noexcept {
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load16(table.data())),
                             _mm256_and_si256(bytes, _mm256_set1_epi8(0x0f)));
}

// Not zero where a byte of `block` can't follow the bytes before it.
[[gnu::target("avx2")]] inline __m256i faults_in(__m256i block, __m256i previous) noexcept {
  const __m256i straddling = _mm256_permute2x128_si256(previous, block, 0x21);
  const __m256i one_back = _mm256_alignr_epi8(block, straddling, 15);
  const __m256i two_back = _mm256_alignr_epi8(block, straddling, 14);
  const __m256i three_back = _mm256_alignr_epi8(block, straddling, 13);
  const __m256i wrong_pairs = by_low_nibble(kWrongPairs.first_high, _mm256_srli_epi16(one_back, 4)) &
                              by_low_nibble(kWrongPairs.first_low, one_back) &
                              by_low_nibble(kWrongPairs.second_high, _mm256_srli_epi16(block, 4));
  const __m256i third_or_fourth = _mm256_subs_epu8(two_back, _mm256_set1_epi8(0xe0 - 0x80)) |
                                  _mm256_subs_epu8(three_back, _mm256_set1_epi8(0xf0 - 0x80));
  return wrong_pairs ^ (third_or_fourth & _mm256_set1_epi8(-0x80));
}

[[gnu::target("avx2")]] bool is_utf8_avx2(std::string_view text) noexcept {
  if (is_ascii(text)) return true;
  __m256i previous = _mm256_setzero_si256();
  __m256i faults = previous;
  std::size_t at = 0;
  for (; at + 32 <= text.size(); at += 32) {
    const __m256i block = load32(text.data() + at);
    faults |= faults_in(block, previous);
    previous = block;
  }
  // The last block ends in at least one zero, which shows up a character that is cut short.
  const std::size_t rest = text.size() - at;
  const __m128i tail = load_tail(text, rest % 16);
  const __m256i last = rest < 16 ? _mm256_zextsi128_si256(tail) : _mm256_set_m128i(tail, load16(text.data() + at));
  faults |= faults_in(last, previous);
  return _mm256_testz_si256(faults, faults) != 0;
}

#endif

}  // namespace

bool is_ascii_portable(std::string_view text) noexcept {
  if (text.size() < 8) return !has_non_ascii(load_short(text.data(), text.size()));
  auto seen = load<std::uint64_t>(text.data() + text.size() - 8);
  for (std::size_t at = 0; at + 8 < text.size(); at += 8) seen |= load<std::uint64_t>(text.data() + at);
  return !has_non_ascii(seen);
}

bool is_ascii(std::string_view text) noexcept {
#ifdef __x86_64__
  if (text.size() >= 32 && kUseAvx2) return is_long_ascii_avx2(text);
#endif
  return is_ascii_portable(text);
}

bool is_utf8_portable(std::string_view text) noexcept {
  if (is_ascii_portable(text)) return true;
  std::uint64_t state = kStart;
  for (const char byte : text) state = kSteps[static_cast<std::uint8_t>(byte)] >> (state & 63);
  return (state & 63) == kStart;
}

bool is_utf8(std::string_view text) noexcept {
#ifdef __x86_64__
  if (kUseAvx2) return is_utf8_avx2(text);
#endif
  return is_utf8_portable(text);
}

Utf8Char first_utf8_char(std::string_view text) noexcept {
  const auto lead = static_cast<std::uint8_t>(text.front());
  if (lead < 0x80) return {lead, 1};
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes < 2 || bytes > 4 || bytes > text.size()) return {};
  char32_t code = lead & (0x7fU >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    code = code << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 5> kLeastCode = {0, 0, 0x80, 0x800, 0x10000};
  if (code < kLeastCode[bytes] || code > 0x10ffff) return {};
  return {code, bytes};
}

char* write_repaired_utf8(char* out, std::string_view text) noexcept {
  while (!text.empty()) {
    const auto [code, bytes] = first_utf8_char(text);
    out = write_utf8_char(out, bytes == 0 || is_surrogate(code) ? U'?' : code);
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return out;
}

}  // namespace rowtap
