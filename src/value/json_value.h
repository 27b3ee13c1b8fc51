#pragma once

// Checked views of MySQL's binary JSON. Everything here throws ErrorKind::kCorrupt.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/byte_reader.h"
#include "base/bytes.h"
#include "base/fail.h"

namespace rowtap {

enum class JsonType : std::uint8_t {
  kSmallObject = 0,
  kLargeObject = 1,
  kSmallArray = 2,
  kLargeArray = 3,
  kLiteral = 4,
  kInt16 = 5,
  kUint16 = 6,
  kInt32 = 7,
  kUint32 = 8,
  kInt64 = 9,
  kUint64 = 10,
  kDouble = 11,
  kString = 12,
  kOpaque = 15,  // A value of an SQL type that JSON lacks.
};

struct JsonValue {
  JsonType type;
  // Starts with the value, and may go on past it.
  Bytes bytes;

  // An empty document, which a NOT NULL column without a default gets, reads as null.
  static JsonValue root_of(Bytes document) noexcept {
    static constexpr std::byte kNull{0};
    if (document.empty()) return {JsonType::kLiteral, {&kNull, 1}};
    return {static_cast<JsonType>(document[0]), document.subspan(1)};
  }

  [[nodiscard]] bool is_container() const noexcept { return type <= JsonType::kLargeArray; }
  [[nodiscard]] bool is_object() const noexcept { return type <= JsonType::kLargeObject; }
};

// The parts of a sound document don't overlap, so together they are no larger than it. Counting each part as it is read
// keeps offsets that repeat from multiplying the work.
class JsonBudget {
 public:
  explicit JsonBudget(std::size_t bytes) noexcept : left_(bytes) {}

  void spend(std::size_t bytes) {
    if (bytes > left_) [[unlikely]] {
      fail(ErrorKind::kCorrupt, "the parts of a JSON document overlap");
    }
    left_ -= bytes;
  }

 private:
  std::size_t left_;
};

// Reads bytes that follow their count, which comes seven bits at a time, lowest first.
inline Bytes read_json_counted(ByteReader& reader) {
  std::uint64_t count = 0;
  for (unsigned shift = 0; shift < 35; shift += 7) {
    const std::uint8_t byte = reader.u8();
    count |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return reader.take(count);
  }
  fail(ErrorKind::kCorrupt, "a length in a JSON document has more than five bytes");
}

// An array or object: its count and size, an entry (offset, 16-bit length) for each key, an entry (type, offset or
// small value) for each value, then what the offsets point to. `Offset` is 16 bits in the small form and 32 in the
// large.
template <typename Offset>
class JsonContainer {
 public:
  JsonContainer(const JsonValue& value, JsonBudget& budget) {
    ByteReader reader(value.bytes);
    count_ = reader.read<Offset>();
    const std::size_t size = reader.read<Offset>();
    value_entries_ = kKeyEntries + (value.is_object() ? count_ * kKeyEntryBytes : 0);
    entries_end_ = value_entries_ + count_ * kValueEntryBytes;
    if (size > value.bytes.size() || entries_end_ > size) [[unlikely]] {
      fail(ErrorKind::kCorrupt, "an array or object does not fit into its JSON document");
    }
    budget.spend(entries_end_);
    bytes_ = value.bytes.first(size);
  }

  [[nodiscard]] std::size_t count() const noexcept { return count_; }

  // Only for an object. `index` is below count().
  [[nodiscard]] std::string_view key(std::size_t index) const {
    const std::byte* const entry = bytes_.data() + kKeyEntries + index * kKeyEntryBytes;
    return ByteReader(from(load<Offset>(entry))).text(load<std::uint16_t>(entry + sizeof(Offset)));
  }

  // `index` is below count().
  [[nodiscard]] JsonValue value(std::size_t index) const {
    constexpr JsonType kLastInlined = sizeof(Offset) == 2 ? JsonType::kUint16 : JsonType::kUint32;
    const std::byte* const entry = bytes_.data() + value_entries_ + index * kValueEntryBytes;
    const auto type = static_cast<JsonType>(*entry);
    if (type >= JsonType::kLiteral && type <= kLastInlined) return {type, {entry + 1, sizeof(Offset)}};
    return {type, from(load<Offset>(entry + 1))};
  }

 private:
  static constexpr std::size_t kKeyEntries = 2 * sizeof(Offset);
  static constexpr std::size_t kKeyEntryBytes = sizeof(Offset) + 2;
  static constexpr std::size_t kValueEntryBytes = 1 + sizeof(Offset);

  [[nodiscard]] Bytes from(std::size_t offset) const {
    if (offset < entries_end_ || offset > bytes_.size()) [[unlikely]] {
      fail(ErrorKind::kCorrupt, "an offset in a JSON document points outside its array or object");
    }
    return bytes_.subspan(offset);
  }

  Bytes bytes_;
  std::size_t count_;
  std::size_t value_entries_;
  std::size_t entries_end_;
};

// Calls `use` with the JsonContainer that `value` is.
template <typename Use>
void with_json_container(const JsonValue& value, JsonBudget& budget, Use use) {
  if (value.type == JsonType::kSmallObject || value.type == JsonType::kSmallArray) {
    use(JsonContainer<std::uint16_t>(value, budget));
  } else {
    use(JsonContainer<std::uint32_t>(value, budget));
  }
}

}  // namespace rowtap
