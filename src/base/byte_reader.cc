#include "base/byte_reader.h"

#include "base/fail.h"

namespace rowtap {

void ByteReader::fail_short(std::uint64_t wanted, std::size_t left) {
  fail(ErrorKind::kCorrupt, "a field of {} bytes starts {} bytes before the end of its data", wanted, left);
}

std::uint64_t ByteReader::short_uint_le(Bytes bytes) noexcept {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8 | std::to_integer<std::uint64_t>(bytes[i]);
  return value;
}

std::size_t ByteReader::length_encoded_width(std::uint8_t first) {
  switch (first) {
    case 252:
      return 2;
    case 253:
      return 3;
    case 254:
      return 8;
    default:
      fail(ErrorKind::kCorrupt, "a length starts with the invalid byte {}", first);
  }
}

}  // namespace rowtap
