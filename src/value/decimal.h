#pragma once

#include <cstddef>

#include "base/bytes.h"

namespace rowtap {

// The byte layout of DECIMAL(precision, scale), worked out once per column.
class DecimalLayout {
 public:
  static constexpr std::size_t kTextRoom = 112;

  DecimalLayout() noexcept = default;
  // Throws ErrorKind::kCorrupt for a pair that no server writes.
  DecimalLayout(unsigned precision, unsigned scale);

  [[nodiscard]] std::size_t size() const noexcept;

  // Writes the size() bytes of `cell` as `-0.50` into kTextRoom bytes at `out`, and returns the end.
  // Throws ErrorKind::kCorrupt.
  char* write_text(char* out, Bytes cell) const;
};

}  // namespace rowtap
