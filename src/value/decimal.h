#pragma once

#include <cstddef>
#include <cstdint>

#include "base/bytes.h"

namespace rowtap {

// The byte layout of DECIMAL(precision, scale), worked out once per column.
class DecimalLayout {
 public:
  static constexpr std::size_t kTextRoom = 112;

  DecimalLayout() noexcept = default;
  // Throws ErrorKind::kCorrupt for a pair that no server writes.
  DecimalLayout(unsigned precision, unsigned scale);

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  // Writes the size() bytes of `cell` as `-0.50` into kTextRoom bytes at `out`, and returns the end.
  // Throws ErrorKind::kCorrupt.
  char* write_text(char* out, Bytes cell) const;

  // Most columns are short. write_short_text() is write_text() for their cells, read as big-endian numbers.
  [[nodiscard]] bool is_short() const noexcept { return size_ <= 8 && integer_groups_ <= 1 && fraction_groups_ == 0; }
  char* write_short_text(char* out, std::uint64_t cell) const;

 private:
  // Digits are stored in groups of nine, counted from the point, with what is left over at either end.
  std::uint8_t leading_digits_ = 0;
  std::uint8_t integer_groups_ = 0;
  std::uint8_t fraction_groups_ = 0;
  std::uint8_t trailing_digits_ = 0;
  std::uint8_t size_ = 0;
};

}  // namespace rowtap
