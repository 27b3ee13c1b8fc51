#include "base/base64.h"

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/avx2.h"
#include "base/cpu.h"

namespace rowtap {
namespace {

// The two characters for each 12 bits.
constexpr auto kPairs = [] {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::array<std::array<char, 2>, 4096> pairs{};
  for (std::size_t bits = 0; bits < pairs.size(); ++bits) pairs[bits] = {kAlphabet[bits >> 6], kAlphabet[bits & 63]};
  return pairs;
}();

char* write_group(char* out, std::byte first, std::byte second, std::byte third) noexcept {
  const unsigned bits = std::to_integer<unsigned>(first) << 16 | std::to_integer<unsigned>(second) << 8 |
                        std::to_integer<unsigned>(third);
  std::memcpy(out, kPairs[bits >> 12].data(), 2);
  std::memcpy(out + 2, kPairs[bits & 0xfff].data(), 2);
  return out + 4;
}

#ifdef __x86_64__

// The method of Muła and Lemire, "Faster Base64 encoding and decoding using AVX2 instructions". A round reads 28 bytes
// and encodes the first 24.
[[gnu::target("avx2")]] char* write_base64_avx2(char* out, Bytes bytes) noexcept {
  const __m256i spread = _mm256_broadcastsi128_si256(_mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
  constexpr char kDigit = '0' - 52;
  const __m256i offsets =
      _mm256_broadcastsi128_si256(_mm_setr_epi8('A', 'a' - 26, kDigit, kDigit, kDigit, kDigit, kDigit, kDigit, kDigit,
                                                kDigit, kDigit, kDigit, '+' - 62, '/' - 63, 0, 0));
  for (; bytes.size() >= 28; bytes = bytes.subspan(24), out += 32) {
    const __m256i groups = _mm256_shuffle_epi8(_mm256_set_m128i(load16(&bytes[12]), load16(bytes.data())), spread);
    // Multiplying shifts each six bits into a byte of their own.
    const __m256i sextets = _mm256_mulhi_epu16(groups & _mm256_set1_epi32(0x0fc0fc00), _mm256_set1_epi32(0x04000040)) |
                            _mm256_mullo_epi16(groups & _mm256_set1_epi32(0x003f03f0), _mm256_set1_epi32(0x01000010));
    // 0 for a capital, 1 for a small letter, 2 to 13 for the rest.
    const __m256i kinds = _mm256_sub_epi8(_mm256_subs_epu8(sextets, _mm256_set1_epi8(51)),
                                          _mm256_cmpgt_epi8(sextets, _mm256_set1_epi8(25)));
    store32(out, _mm256_add_epi8(sextets, _mm256_shuffle_epi8(offsets, kinds)));
  }
  _mm256_zeroupper();  // g++ leaves this out before a tail call, and later SSE code would pay for it.
  return write_base64_portable(out, bytes);
}

#endif

}  // namespace

char* write_base64_portable(char* out, Bytes bytes) noexcept {
  for (; bytes.size() >= 3; bytes = bytes.subspan(3)) out = write_group(out, bytes[0], bytes[1], bytes[2]);
  if (bytes.empty()) return out;
  out = write_group(out, bytes[0], bytes.size() == 2 ? bytes[1] : std::byte{}, std::byte{});
  out[-1] = '=';
  if (bytes.size() == 1) out[-2] = '=';
  return out;
}

char* write_base64(char* out, Bytes bytes) noexcept {
#ifdef __x86_64__
  if (bytes.size() >= 28 && kUseAvx2) return write_base64_avx2(out, bytes);
#endif
  return write_base64_portable(out, bytes);
}

}  // namespace rowtap
