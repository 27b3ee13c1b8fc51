#include "base/digits.h"

namespace rowtap {

char* write_ten_digits_or_more(char* out, std::uint64_t number) noexcept {
  constexpr std::uint32_t kBillion = 1'000'000'000;
  return write_nine_digits(write_unsigned(out, number / kBillion), static_cast<std::uint32_t>(number % kBillion));
}

}  // namespace rowtap
