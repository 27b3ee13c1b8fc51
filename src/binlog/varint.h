#pragma once

#include <bit>
#include <cstdint>

#include "base/byte_reader.h"

namespace rowtap {

// The integer of MySQL's serialization library: the first byte's trailing ones count the bytes that follow.
inline std::uint64_t read_varint(ByteReader& reader) {
  const std::uint8_t first = reader.u8();
  const int more = std::countr_one(first);
  if (more == 8) return reader.u64();
  return (reader.uint_le(static_cast<std::size_t>(more)) << 8 | first) >> (more + 1);
}

}  // namespace rowtap
