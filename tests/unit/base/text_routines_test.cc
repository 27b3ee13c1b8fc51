// Each routine, as dispatched and in its portable form, against a naive one.

#include <gtest/gtest.h>
#include <openssl/evp.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/base64.h"
#include "base/fail.h"
#include "base/json_escape.h"
#include "base/short_text.h"
#include "base/utf8.h"
#include "support/hex.h"

namespace rowtap {
namespace {

using namespace std::string_view_literals;

std::string naive_escaped(std::string_view text) {
  static const std::map<char, std::string_view> kShort = {{'"', "\\\""}, {'\\', "\\\\"}, {'\b', "\\b"}, {'\f', "\\f"},
                                                          {'\n', "\\n"}, {'\r', "\\r"},  {'\t', "\\t"}};
  std::string escaped;
  for (const char byte : text) {
    if (byte != '"' && byte != '\\' && static_cast<unsigned char>(byte) >= 0x20) {
      escaped += byte;
    } else {
      escaped += kShort.contains(byte) ? std::string(kShort.at(byte)) : fmt::format("\\u{:04x}", int{byte});
    }
  }
  return escaped;
}

// The table of well-formed byte sequences in the Unicode Standard, section 3.9.
bool naive_is_utf8(std::string_view text) {
  // Each form is the lowest and the highest value of each of its bytes.
  constexpr std::array kForms = {"\x00\x7f"sv,
                                 "\xc2\xdf\x80\xbf"sv,
                                 "\xe0\xe0\xa0\xbf\x80\xbf"sv,
                                 "\xe1\xec\x80\xbf\x80\xbf"sv,
                                 "\xed\xed\x80\x9f\x80\xbf"sv,
                                 "\xee\xef\x80\xbf\x80\xbf"sv,
                                 "\xf0\xf0\x90\xbf\x80\xbf\x80\xbf"sv,
                                 "\xf1\xf3\x80\xbf\x80\xbf\x80\xbf"sv,
                                 "\xf4\xf4\x80\x8f\x80\xbf\x80\xbf"sv};
  while (!text.empty()) {
    const auto* const form = std::find_if(kForms.begin(), kForms.end(), [bytes = as_bytes(text)](std::string_view f) {
      for (std::size_t i = 0; i < f.size() / 2; ++i) {
        if (i == bytes.size() || bytes[i] < as_bytes(f)[2 * i] || bytes[i] > as_bytes(f)[2 * i + 1]) return false;
      }
      return true;
    });
    if (form == kForms.end()) return false;
    text.remove_prefix(form->size() / 2);
  }
  return true;
}

std::string openssl_base64(std::string_view text) {
  std::string encoded(base64_size(text.size()) + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size())));
  return encoded;
}

// Input and output get blocks of exactly the promised size, so that AddressSanitizer sees one byte too many.
template <typename Write, typename Input>
std::string written(Write write, Input input, std::size_t room) {
  std::vector<char> out(room);
  return {out.data(), write(out.data(), input)};
}

// The name of the first routine that is wrong about `original`, or nothing.
std::string_view fault_on(std::string_view original) {
  const std::vector<char> exact(original.begin(), original.end());
  const std::string_view text(exact.data(), exact.size());
  const bool ascii = std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
  if (is_ascii(text) != ascii || is_ascii_portable(text) != ascii || is_ascii_inline(text) != ascii) return "is_ascii";
  const bool utf8 = naive_is_utf8(text);
  if (is_utf8(text) != utf8 || is_utf8_portable(text) != utf8) return "is_utf8";
  const std::string repaired = written(write_repaired_utf8, text, text.size());
  if (!naive_is_utf8(repaired) || (repaired == text) != utf8) return "write_repaired_utf8";
  const std::string escaped = naive_escaped(text);
  for (const auto write : {write_json_escaped, write_json_escaped_portable}) {
    if (written(write, text, json_escaped_room(text.size())) != escaped) return "write_json_escaped";
  }
  std::vector<char> copy(text.size() + 8);
  const bool is_plain = copy_if_plain(copy.data(), text);
  if (is_plain != (ascii && escaped == text) || std::string_view(copy.data(), text.size()) != text)
    return "copy_if_plain";
  for (const auto write : {write_base64, write_base64_portable}) {
    if (written(write, as_bytes(text), base64_size(text.size())) != openssl_base64(text)) return "write_base64";
  }
  return "";
}

TEST(TextRoutines, HandleEachKindOfCharacterAtEachPlace) {
  for (const std::string_view piece : {""sv, "\""sv, "\\"sv, "\0"sv, "\x1f"sv, "é"sv, "雪"sv, "🐙"sv, "\x80"sv, "\xc3"sv,
                                       "\xe9\x9b"sv, "\xf0\x9f\x90"sv}) {
    for (std::size_t before = 0; before <= 66; ++before) {
      for (std::size_t after = 0; before + after <= 66; ++after) {
        const std::string text = std::string(before, 'a').append(piece).append(after, 'z');
        ASSERT_EQ(fault_on(text), "") << to_hex(text);
      }
    }
  }
}

TEST(TextRoutines, HandleEachByteAloneAndInBulk) {
  for (int byte = 0; byte < 256; ++byte) {
    for (const std::size_t count : {1, 7, 8, 15, 16, 31, 32, 100}) {
      ASSERT_EQ(fault_on(std::string(count, static_cast<char>(byte))), "") << count << " times " << byte;
    }
  }
}

TEST(TextRoutines, EscapeEachPatternOfQuotes) {
  for (unsigned pattern = 0; pattern < 256; ++pattern) {
    std::string text = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRS";
    for (std::size_t i = 0; i < text.size(); ++i) {
      if ((pattern >> i % 8 & 1) != 0) text[i] = i % 3 == 0 ? '\\' : '"';
    }
    ASSERT_EQ(fault_on(text), "") << text;
  }
}

TEST(TextRoutines, JudgeEachPairOfLeadingBytes) {
  for (int first = 0x80; first < 256; ++first) {
    for (int second = 0; second < 256; ++second) {
      std::string text = {static_cast<char>(first), static_cast<char>(second)};
      for (; text.size() <= 4; text += '\x80') {
        const bool expected = naive_is_utf8(text);
        ASSERT_TRUE(is_utf8(text) == expected && is_utf8_portable(text) == expected) << to_hex(text);
      }
    }
  }
}

TEST(TextRoutines, AgreeWithNaiveOnesOnRandomText) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& choices, std::uint16_t place, char damage) {
    constexpr std::array kPieces = {"a"sv, "plain text"sv, "\""sv, "\\"sv, "\n"sv, "\x01"sv, "é"sv, "雪"sv, "🐙"sv};
    std::string text;
    for (const std::uint8_t choice : choices) text += kPieces[choice % kPieces.size()];
    RC_ASSERT(fault_on(text).empty());
    text.insert(place % (text.size() + 1), 1, damage);
    RC_ASSERT(fault_on(text).empty());
    RC_ASSERT(fault_on(std::string(choices.begin(), choices.end())).empty());
  }));
}

}  // namespace
}  // namespace rowtap
