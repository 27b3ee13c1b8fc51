#pragma once

#include <cstddef>
#include <cstdint>

#include "base/byte_reader.h"
#include "rowtap/value.h"

// The three generations of time formats. Each reader consumes one cell, and throws ErrorKind::kCorrupt for a value that
// no server stores.
namespace rowtap {

Value read_date(ByteReader& cell);

// Since MySQL 5.6.4 and MariaDB 10.1.
Value read_date_time(ByteReader& cell, std::uint8_t scale);
Value read_time(ByteReader& cell, std::uint8_t scale);
Value read_timestamp(ByteReader& cell, std::uint8_t scale);

// The formats before. With a scale they are MariaDB 5.3's, which the table map does not tell from those without.
Value read_old_date_time(ByteReader& cell, std::uint8_t scale);
Value read_old_time(ByteReader& cell, std::uint8_t scale);
Value read_old_timestamp(ByteReader& cell, std::uint8_t scale);

// `scale` is 0 to 6.
std::uint8_t old_date_time_bytes(std::uint8_t scale) noexcept;
std::uint8_t old_time_bytes(std::uint8_t scale) noexcept;
std::uint8_t old_timestamp_bytes(std::uint8_t scale) noexcept;

}  // namespace rowtap
