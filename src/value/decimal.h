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

 private:
  // Digits are stored in groups of nine, counted from the point, with what is left over at either end.
  std::uint8_t leading_digits_ = 0;
  std::uint8_t integer_groups_ = 0;
  std::uint8_t fraction_groups_ = 0;
  std::uint8_t trailing_digits_ = 0;
  std::uint8_t size_ = 0;
};

}  // namespace rowtap
