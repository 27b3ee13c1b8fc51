#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace rowtap {

// A cursor over untrusted bytes, which must outlive it and the views it returns.
// Reading past the end throws ErrorKind::kCorrupt.
class ByteReader {
 public:
  ByteReader() noexcept = default;
  explicit ByteReader(Bytes bytes) noexcept : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  [[gnu::always_inline]] Bytes take(std::uint64_t count) {
    if (count > remaining()) [[unlikely]] {
      fail_short(count, remaining());
    }
    const Bytes taken(next_, count);
    next_ += count;
    return taken;
  }
  [[gnu::always_inline]] std::string_view text(std::uint64_t count) { return as_text(take(count)); }
  [[gnu::always_inline]] void skip(std::uint64_t count) { take(count); }
  Bytes take_rest() { return take(remaining()); }

  // A little-endian integer or float.
  template <typename T>
  [[gnu::always_inline]] T read() {
    return load<T>(take(sizeof(T)).data());
  }
  [[gnu::always_inline]] std::uint8_t u8() { return read<std::uint8_t>(); }
  [[gnu::always_inline]] std::uint16_t u16() { return read<std::uint16_t>(); }
  [[gnu::always_inline]] std::uint32_t u32() { return read<std::uint32_t>(); }
  [[gnu::always_inline]] std::uint64_t u64() { return read<std::uint64_t>(); }

  // `width` is 0 to 8.
  [[gnu::always_inline]] std::uint64_t uint_le(std::size_t width) {
    if (remaining() >= 8 && width - 1 < 8) [[likely]] {
      const auto word = load<std::uint64_t>(next_);
      next_ += width;
      return word & (~std::uint64_t{0} >> (64 - 8 * width));
    }
    return short_uint_le(take(width));
  }
  // `width` is 0 to 8.
  [[gnu::always_inline]] std::uint64_t uint_be(std::size_t width) {
    return width == 0 ? 0 : __builtin_bswap64(uint_le(width)) >> (64 - 8 * width);
  }

  // The client protocol's integer of 1, 3, 4 or 9 bytes.
  [[gnu::always_inline]] std::uint64_t length_encoded() {
    const std::uint8_t first = u8();
    return first < 251 ? first : uint_le(length_encoded_width(first));
  }
  std::string_view length_encoded_text() { return text(length_encoded()); }

  [[nodiscard]] Bytes rest() const noexcept { return {next_, end_}; }
  [[nodiscard]] std::size_t remaining() const noexcept { return static_cast<std::size_t>(end_ - next_); }
  [[nodiscard]] bool at_end() const noexcept { return next_ == end_; }

 private:
  // Static, so that a reader's address does not escape and it can live in registers.
  [[noreturn]] static void fail_short(std::uint64_t wanted, std::size_t left);
  static std::uint64_t short_uint_le(Bytes bytes) noexcept;
  static std::size_t length_encoded_width(std::uint8_t first);

  const std::byte* next_ = nullptr;
  const std::byte* end_ = nullptr;
};

}  // namespace rowtap
