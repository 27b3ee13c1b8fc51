#pragma once

// Pieces of text, appended without the cost of a format string.

#include <concepts>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "change/value_text.h"

namespace rowtap::mysqlbinlog {

// Ends each statement of the script, whatever semicolons it holds.
inline constexpr std::string_view kEnd = "/*!*/;\n";

inline constexpr std::size_t kNumberRoom = kScalarTextRoom;

template <std::integral Number>
char* write_number(char* out, Number number) noexcept {
  if constexpr (std::signed_integral<Number>) {
    return write_signed(out, number);
  } else {
    return write_unsigned(out, number);
  }
}

// The last `kWidth` digits, with zeros in front.
template <int kWidth>
char* write_digits(char* out, std::uint32_t number) noexcept {
  for (int place = kWidth - 1; place >= 0; --place, number /= 10) out[place] = static_cast<char>('0' + number % 10);
  return out + kWidth;
}

[[gnu::always_inline]] inline void put_piece(Buffer& out, std::string_view text) { out.append(text); }
[[gnu::always_inline]] inline void put_piece(Buffer& out, char letter) { out.push_back(letter); }
template <std::integral Number>
void put_piece(Buffer& out, Number number) {
  out.commit(write_number(out.reserve(kNumberRoom), number));
}

// Appends texts, letters and whole numbers.
template <typename... Pieces>
[[gnu::always_inline]] inline void put(Buffer& out, const Pieces&... pieces) {
  (put_piece(out, pieces), ...);
}

// 'text', with backslash escapes for quotes, backslashes and control codes. It is faster if memory may be read some way
// behind the text: up to `readable_end`.
void put_quoted(Buffer& out, std::string_view text, const char* readable_end);
inline void put_quoted(Buffer& out, std::string_view text) { put_quoted(out, text, text.data() + text.size()); }

// Lines of 76 characters, each with its newline.
void put_base64_lines(Buffer& out, Bytes bytes);

// Each line of `text` behind `prefix`.
void put_commented(Buffer& out, std::string_view prefix, std::string_view text);

// As printf's %.DIGITSg.
void put_general(Buffer& out, double number, int digits);

}  // namespace rowtap::mysqlbinlog
