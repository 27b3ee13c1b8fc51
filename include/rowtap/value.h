#pragma once

#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace rowtap {

// A DATE or DATETIME as the server stores it: any part of the date may be zero, and the day need not exist.
struct DateTime {
  std::uint16_t year = 0;
  std::uint8_t month = 0;
  std::uint8_t day = 0;
  std::uint8_t hour = 0;
  std::uint8_t minute = 0;
  std::uint8_t second = 0;
  std::uint32_t microsecond = 0;

  bool operator==(const DateTime&) const = default;
};

using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

// One cell of a row: a view that lasts as long as the change it belongs to. Each accessor is for the kinds it names.
class Value {
 public:
  enum class Kind : std::uint8_t {
    kAbsent,  // The server left the column out of this image.
    kNull,
    kSigned,
    kUnsigned,  // BIT and YEAR too.
    kFloat,
    kDouble,
    kDecimal,
    kDate,
    kDateTime,
    kTime,
    kTimestamp,
    kText,  // UUID, INET4 and INET6 too.
    kEnum,
    kSet,
    kJson,
    kBytes,  // Geometry too.
    kVector,
  };

  Value() noexcept = default;

  static Value null() noexcept { return {Kind::kNull, 0}; }
  static Value of_signed(std::int64_t number) noexcept { return {Kind::kSigned, static_cast<std::uint64_t>(number)}; }
  static Value of_unsigned(std::uint64_t number) noexcept { return {Kind::kUnsigned, number}; }
  static Value of_float(float number) noexcept { return {Kind::kFloat, std::bit_cast<std::uint32_t>(number)}; }
  static Value of_double(double number) noexcept { return {Kind::kDouble, std::bit_cast<std::uint64_t>(number)}; }
  // `kind` is kDate or kDateTime.
  static Value of_date_time(Kind kind, const DateTime& time, std::uint8_t scale) noexcept {
    const std::uint64_t date = time.year | std::uint64_t{time.month} << 16 | std::uint64_t{time.day} << 24;
    const std::uint64_t clock = time.hour | std::uint64_t{time.minute} << 8 | std::uint64_t{time.second} << 16;
    return {kind, date | clock << 32, nullptr, time.microsecond, scale};
  }
  static Value of_time(std::chrono::microseconds time, std::uint8_t scale) noexcept {
    return {Kind::kTime, static_cast<std::uint64_t>(time.count()), nullptr, 0, scale};
  }
  static Value of_timestamp(Timestamp time, std::uint8_t scale) noexcept {
    return {Kind::kTimestamp, static_cast<std::uint64_t>(time.time_since_epoch().count()), nullptr, 0, scale};
  }
  // For the kinds of as_text() and as_bytes(), shorter than 4 GiB. `number` is that of a kEnum or kSet.
  static Value of_string(Kind kind, std::string_view text, std::uint64_t number = 0) noexcept {
    return {kind, number, text.data(), static_cast<std::uint32_t>(text.size())};
  }

  [[nodiscard]] Kind kind() const noexcept { return kind_; }
  [[nodiscard]] bool is_absent() const noexcept { return kind_ == Kind::kAbsent; }
  [[nodiscard]] bool is_null() const noexcept { return kind_ == Kind::kNull; }

  [[nodiscard]] std::int64_t as_signed() const noexcept { return static_cast<std::int64_t>(bits_); }
  // kUnsigned; also a kEnum's ordinal, from 1, and a kSet's bits.
  [[nodiscard]] std::uint64_t as_unsigned() const noexcept { return bits_; }
  [[nodiscard]] float as_float() const noexcept { return std::bit_cast<float>(static_cast<std::uint32_t>(bits_)); }
  [[nodiscard]] double as_double() const noexcept { return std::bit_cast<double>(bits_); }
  // kDate and kDateTime.
  [[nodiscard]] DateTime as_date_time() const noexcept {
    const auto byte = [this](int index) { return static_cast<std::uint8_t>(bits_ >> (8 * index)); };
    return {static_cast<std::uint16_t>(bits_), byte(2), byte(3), byte(4), byte(5), byte(6), size_};
  }
  [[nodiscard]] std::chrono::microseconds as_time() const noexcept { return std::chrono::microseconds(as_signed()); }
  // The epoch itself stands for the zero TIMESTAMP.
  [[nodiscard]] Timestamp as_timestamp() const noexcept { return Timestamp(as_time()); }
  // The declared digits after the point of a kDateTime, kTime or kTimestamp.
  [[nodiscard]] std::uint8_t scale() const noexcept { return scale_; }
  // Valid UTF-8: kText, kJson, the digits of a kDecimal, the labels of a kEnum or kSet.
  [[nodiscard]] std::string_view as_text() const noexcept { return {data_, size_}; }
  // kBytes; also a kVector's little-endian floats, which need not be aligned.
  [[nodiscard]] std::span<const std::byte> as_bytes() const noexcept {
    return {reinterpret_cast<const std::byte*>(data_), size_};
  }

  // The same scalar, or a view of the same bytes. A stream gives this for most cells that an update left unchanged.
  [[nodiscard]] bool is_copy_of(const Value& other) const noexcept {
    return bits_ == other.bits_ && data_ == other.data_ && size_ == other.size_ && kind_ == other.kind_ &&
           scale_ == other.scale_;
  }

 private:
  Value(Kind kind, std::uint64_t bits, const char* data = nullptr, std::uint32_t size = 0,
        std::uint8_t scale = 0) noexcept
      : data_(data), bits_(bits), size_(size), kind_(kind), scale_(scale) {}

  const char* data_ = nullptr;
  std::uint64_t bits_ = 0;
  std::uint32_t size_ = 0;
  Kind kind_ = Kind::kAbsent;
  std::uint8_t scale_ = 0;
};

}  // namespace rowtap
