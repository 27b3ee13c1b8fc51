#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/buffer.h"
#include "base/digits.h"
#include "rowtap/value.h"

// The text of numbers and times. Each function writes into kScalarTextRoom bytes at `out`, and returns the end.
namespace rowtap {

inline constexpr std::size_t kScalarTextRoom = 48;

// The shortest digits that read back as the same finite number.
char* write_float(char* out, float number) noexcept;
char* write_double(char* out, double number) noexcept;

// 2024-02-29
char* write_date(char* out, const DateTime& date) noexcept;
// 2024-02-29 12:00:00.120
char* write_date_time(char* out, const DateTime& time, unsigned scale, char separator = ' ') noexcept;
// -838:59:59.5
char* write_time(char* out, std::chrono::microseconds time, unsigned scale) noexcept;
// 2024-02-29T12:00:00.120Z, with the epoch as 0000-00-00T00:00:00.000Z
char* write_timestamp(char* out, Timestamp time, unsigned scale) noexcept;

// Any value as in docs/events.md, but without JSON's quotes and escapes, and with bytes as they are. Nothing for NULL
// and for an absent value.
void append_plain_text(Buffer& out, const Value& value);

}  // namespace rowtap
