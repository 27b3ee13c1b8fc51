#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "base/fail.h"

// The binary form of stored structs. One function, fields(archive, value), lists a struct's members for both
// directions. Numbers and enums are little-endian in their own width; text and lists follow a 32-bit count, and what is
// optional follows a byte.
namespace rowtap {

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class ArchiveWriter {
 public:
  static constexpr bool kReads = false;

  explicit ArchiveWriter(Buffer& out) noexcept : out_(&out) {}

  template <typename... T>
  void operator()(const T&... values) {
    (write(values), ...);
  }

 private:
  template <Scalar T>
  void write(const T& value) {
    out_->append(std::as_bytes(std::span(&value, 1)));
  }
  template <std::size_t kSize>
  void write(const std::array<std::uint8_t, kSize>& bytes) {
    out_->append(std::as_bytes(std::span(bytes)));
  }
  void write(const std::string& text) {
    write(static_cast<std::uint32_t>(text.size()));
    out_->append(text);
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value) write(*value);
  }
  template <typename T>
  void write(const std::vector<T>& values) {
    write(static_cast<std::uint32_t>(values.size()));
    for (const T& value : values) write(value);
  }
  template <typename T>
  void write(const T& value) {
    fields(*this, const_cast<T&>(value));
  }

  Buffer* out_;
};

// Throws ErrorKind::kCorrupt.
class ArchiveReader {
 public:
  static constexpr bool kReads = true;

  explicit ArchiveReader(ByteReader& in) noexcept : in_(&in) {}

  template <typename... T>
  void operator()(T&... values) {
    (read(values), ...);
  }

 private:
  template <Scalar T>
  void read(T& value) {
    value = in_->read<T>();
  }
  template <std::size_t kSize>
  void read(std::array<std::uint8_t, kSize>& bytes) {
    bytes = in_->read<std::array<std::uint8_t, kSize>>();
  }
  void read(bool& value) { value = in_->u8() != 0; }
  void read(std::string& text) { text = in_->text(in_->u32()); }
  template <typename T>
  void read(std::optional<T>& value) {
    value.reset();
    if (in_->u8() != 0) read(value.emplace(T()));
  }
  template <typename T>
  void read(std::vector<T>& values) {
    values.clear();
    for (std::uint32_t count = in_->u32(); count > 0; --count) read(values.emplace_back());
  }
  template <typename T>
  void read(T& value) {
    fields(*this, value);
  }

  ByteReader* in_;
};

}  // namespace rowtap
