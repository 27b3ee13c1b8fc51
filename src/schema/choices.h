#pragma once

#include <cstdint>
#include <string_view>

namespace rowtap {

// What a parser may find next. A phrase is keywords and symbols with a space between them: "IF NOT EXISTS". Choices
// are phrases with a bar between them.
class Choices {
 public:
  consteval Choices(const char* text) noexcept : text_(text) {  // NOLINT(google-explicit-constructor)
    for (char previous = '|'; const char c : text_) {
      if (previous == '|') initials_ |= bit_of(c);
      previous = c;
    }
  }

  [[nodiscard]] constexpr std::string_view text() const noexcept { return text_; }
  // A parser asks about each token dozens of times, and this settles most of them.
  [[nodiscard]] constexpr bool may_start_with(char c) const noexcept { return (initials_ & bit_of(c)) != 0; }

 private:
  // The same for both cases of a letter.
  static constexpr std::uint64_t bit_of(char c) noexcept { return std::uint64_t{1} << (c & ((c & 64) != 0 ? 31 : 63)); }

  std::string_view text_;
  std::uint64_t initials_ = 0;
};

}  // namespace rowtap
