#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <array>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "base/utf8.h"
#include "rowtap/error.h"
#include "support/hex.h"
#include "value/json_binary.h"

namespace rowtap {
namespace {

constexpr ServerVersion kMySql57 = {Flavor::kMySql, 50720};
constexpr ServerVersion kMySql84 = {Flavor::kMySql, 80402};

struct Case {
  std::string_view hex, text;
};

// From a binlog of MySQL 8.4, and its SELECT.
constexpr auto kLogged = std::to_array<Case>({
    {"0003003b00190003001c000400200007000c2700022d00040100736b75746167736578707265737305412d31323302000e000c0a"
     "0005070003726564",
     R"({"sku": "A-123", "tags": ["red", 7], "express": true})"},
    {"02170001010b49000b51000b59000b61000b69000b71000b79000b81000b89000b91000b99000ba1000ba9000bb1000bb9000bc1"
     "000bc9000bd1000bd9000be1000be9000bf1000bf900000000000000f03f000000000000008000000000000000000000901ec4bc"
     "d64200003426f56b0c430080e03779c3414340de77832112dc4200eb2af2548b114302eb2af2548b1143c4a5b52e2aee4543f168"
     "e388b5f8e43e9b2ba1869b84063d1656e79eaf03d23cbc89d897b2d29c3cba78263009e4e93e96057f66f191803e06fe02a2cccc"
     "0b3d6bfe9b81703dd63c6bfe9b81703dd6bc01000000000000007dc39425ad49b254ffffffffffffeffff64ae1c7022db544",
     R"([1.0, -0.0, 0.0, 100000000000000.0, 1e15, 1e16, 123456789012345.0, 1.234567890123456e15, 12345678901)"
     R"(23456.5, 1.2345678901234568e16, 0.00001, 0.00000000000001, 0.000000000000001, 1e-16, 0.0000123456789)"
     R"(01234568, 0.00000012345678901234568, 0.000000000000012345678901234568, 0.000000000000001234567890123)"
     R"(4568, -0.0000000000000012345678901234568, 5e-324, 1e100, -1.7976931348623157e308, 1e23])"},
    {"00010017000b0003000c0e006b010a08001f7f080c0d092f", R"({"k\u0001\n": "\u0000\u001f)"
                                                         "\x7f"
                                                         R"(\b\f\r\t/"})"},
    {"02090063000f1f000f25000f2b000f33000f3f000f45000f4b000f53000b5b00f6040302800af60403027ffaf606090080000007"
     "f60a12098000000000000000f60402018000f60402018000f606090993de4355f60609097fffffde0000000000000080",
     R"([0.10, -0.05, 7, 0.000000000, 0.0, 0.0, 0.333333333, -0.000000033, -0.0])"},
    {"02050045000f13000f1d000f27000f31000f3b000a080000000000bab2190c083f420ffb7efff37e0b08fcffff7c3ffbffff0b08"
     "00000009720000000a080000000000000000",
     R"(["2024-02-29", "9999-12-31 23:59:59.999999", "-76:02:03.000004", "07:08:09.000000", "0000-00-00"])"},
    {"0204008e000f10000f15000f17000f52000f0300ff100f000f39fefefefefefefefefefefefefefefefefefefefefefefefefefe"
     "fefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefe0f3afefefefefefefefefefefefefefefefefefefe"
     "fefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefefe",
     R"(["base64:type15:AP8Q", "base64:type15:", "base64:type15:/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+)"
     R"(/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+", "base64:type15:/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v7+/v)"
     R"(7+/v7+/v7+/v7+/v7+/v7+/v7+\n/g=="])"},
    {"020a008a000f22000f2c000f31000f350006ef070b39000c41000c43000f45000049000708c0d40109720cca19fc03c0ffee0f02"
     "000110020801000000a09999b93f01610161fe026100020041001200040016000b000c210002270074797065636f6f7264696e61"
     "74657305506f696e7402001a000b0a000b1200000000000000f03f0000000000000040",
     R"(["2031-05-06 07:08:09.120000", "base64:type252:wP/u", "base64:type15:AAE=", "base64:type16:CAE=", 20)"
     R"(31, 0.10000000149011612, "a", "a", "base64:type254:YQA=", {"type": "Point", "coordinates": [1.0, 2.0)"
     R"(]}])"},
    {"020600220006ffff0a1600050080071e00040000040200ffffffffffffffff70110100",
     R"([65535, 18446744073709551615, -32768, 70000, null, false])"},
    {"02040097000f10000f38000f5d000f6f00f6265100bb9ac9ff3b9ac9ff3b9ac9ff3b9ac9ff3b9ac9ff3b9ac9ff3b9ac9ff3b9ac9"
     "ff3b9ac9fff623494880069f6bc7069f6bc7069f6bc7069f6bc7069f6bc7069f6bc7069f6bc7069f6bc7f6101f1f80bc614f00bc"
     "614f00bc614f007bf6265124bb9ac9ff3b9ac9ff3b9ac9ff3b9ac9ff3b9ac9ff069f6bc7069f6bc7069f6bc7069f6bc7",
     R"([999999999999999999999999999999999999999999999999999999999999999999999999999999999, 0.11111111111111)"
     R"(1111111111111111111111111111111111111111111111111111111111, 0.0123456790123456790123456790123, 99999)"
     R"(9999999999999999999999999999999999999999.111111111111111111111111111111111111])"},
    {"0ff60403027cb4", R"(-3.75)"},
});

std::string text_of(std::string_view document, ServerVersion server = kMySql84) {
  const std::vector<char> exact(document.begin(), document.end());
  Buffer out;
  append_json_text(out, as_bytes({exact.data(), exact.size()}), server);
  return std::string(out.text());
}

void expect_refused(const std::string& document, std::string_view reason) {
  EXPECT_THAT([&] { text_of(document); }, testing::ThrowsMessage<Error>(testing::HasSubstr(reason)))
      << to_hex(document.substr(0, 40));
}

std::string two_bytes(std::size_t number) { return {static_cast<char>(number), static_cast<char>(number >> 8)}; }

// A small array whose `count` entries all point to the one copy of `document`.
std::string array_of(std::size_t count, const std::string& document) {
  const std::size_t entries_end = 4 + 3 * count;
  std::string array = '\x02' + two_bytes(count) + two_bytes(entries_end + document.size() - 1);
  for (std::size_t i = 0; i < count; ++i) array += document[0] + two_bytes(entries_end);
  return array + document.substr(1);
}

TEST(JsonText, IsWhatSelectShows) {
  for (const Case& c : kLogged) EXPECT_EQ(text_of(from_hex(c.hex)), c.text);
  EXPECT_EQ(text_of(""), "null");
}

TEST(JsonText, FollowsTheServersVersion) {
  const std::string one = from_hex("0b 000000000000f03f");
  EXPECT_EQ(text_of(one, kMySql57), "1");
  EXPECT_EQ(text_of(one, kMySql84), "1.0");
  const std::string var_string = from_hex("0f fd 04 61226263");
  EXPECT_EQ(text_of(var_string, kMySql57), R"("base64:type253:YSJiYw==")");
  EXPECT_EQ(text_of(var_string, kMySql84), R"("a\"bc")");
}

TEST(JsonText, IsValidWhereTheServersIsNot) {
  EXPECT_EQ(text_of(from_hex("0c 01 1f"), kMySql57), R"("\u001f")");
  EXPECT_EQ(text_of(from_hex("0c 06 61 eda080 22 c3"), kMySql57), R"("a?\"?")");
  EXPECT_EQ(text_of(from_hex("0f fd 01 ff"), kMySql84), R"("base64:type253:/w==")");
}

TEST(JsonText, SaysWhenBytesWereLost) {
  Buffer out;
  EXPECT_TRUE(append_json_text(out, as_bytes(array_of(1, from_hex("0c 02 c3a9"))), kMySql57));
  EXPECT_FALSE(append_json_text(out, as_bytes(array_of(1, from_hex("0c 01 c3"))), kMySql57));
  EXPECT_FALSE(append_edited_json_text(out, as_bytes(from_hex("0c 01 c3")), {}, kMySql84));
  EXPECT_EQ(out.text(), R"(["é"]["?"]"?")");
}

TEST(JsonText, LargeContainersHoldThirtyTwoBitNumbersInTheirEntries) {
  EXPECT_EQ(text_of(from_hex("03 03000000 17000000 07 90eefeff 08 ffffffff 05 fbffffff")), "[-70000, 4294967295, -5]");
  EXPECT_EQ(text_of(from_hex("01 01000000 16000000 13000000 0100 0c 14000000 6b 0176")), R"({"k": "v"})");
}

TEST(JsonText, StringsOfEveryLengthAreEscapedThroughout) {
  for (const std::size_t size : {0, 1, 7, 8, 9, 15, 16, 17, 127, 128, 65536, 140000}) {
    std::string document = "\x0c";
    for (std::size_t rest = size; rest >= 0x80; rest >>= 7) document += static_cast<char>(rest | 0x80);
    document += static_cast<char>(size >> 7 * (document.size() - 1));
    EXPECT_EQ(text_of(document + std::string(size, 'a')), '"' + std::string(size, 'a') + '"');
    EXPECT_EQ(text_of(document + std::string(size, '\\')), '"' + std::string(2 * size, '\\') + '"');
  }
}

TEST(JsonText, NestingIsLimited) {
  std::string document = from_hex("02 0000 0400");
  for (unsigned depth = 1; depth < kMaxJsonDepth; ++depth) document = array_of(1, document);
  EXPECT_EQ(text_of(document), std::string(kMaxJsonDepth, '[') + std::string(kMaxJsonDepth, ']'));
  expect_refused(array_of(1, document), "nested more than 256");
}

TEST(JsonText, RepeatedOffsetsDoNotMultiplyTheOutput) {
  std::string doubling = from_hex("02 0000 0400");
  for (int level = 0; level < 60; ++level) doubling = array_of(2, doubling);
  expect_refused(doubling, "overlap");
  expect_refused(array_of(1000, from_hex("0c 64") + std::string(100, 'a')), "overlap");
  expect_refused(array_of(1000, from_hex("0f fc 64") + std::string(100, 'a')), "overlap");
}

TEST(JsonText, RefusesWhatNoServerWrites) {
  for (const Case& c : std::initializer_list<Case>{
           {"0d", "unknown type"},
           {"04 03", "literal"},
           {"0b 000000000000f07f", "not finite"},
           {"0c ffffffffff01", "more than five bytes"},
           {"02 ffff 0400", "does not fit"},
           {"03 ffffffff ffffffff", "does not fit"},
           {"02 0100 0700 02 0000", "points outside"},  // An array that holds itself.
           {"02 0100 0700 0c 0800 00 00", "points outside"},
           {"0f f6 05 0302 7cb4 00", "wrong size"},
           {"0f 0c 01 00", "wrong size"},
           {"0f 0c 08 ffffffffffffff7f", "out of range"},
           {"0f 0b 08 0000000000000080", "out of range"},
       }) {
    expect_refused(from_hex(c.hex), c.text);
  }
}

TEST(JsonText, RefusesEveryTruncation) {
  for (const Case& c : kLogged) {
    const std::string document = from_hex(c.hex);
    for (std::size_t size = 1; size < document.size(); ++size) EXPECT_THROW(text_of(document.substr(0, size)), Error);
  }
}

TEST(JsonText, DoublesReadBackExactly) {
  EXPECT_TRUE(rc::check([](std::uint64_t bits, std::int32_t digits, std::int8_t exponent) {
    for (const double number : {std::bit_cast<double>(bits), digits * std::pow(10.0, exponent % 25)}) {
      if (!std::isfinite(number)) continue;
      const std::string text = text_of('\x0b' + std::string(as_text(std::as_bytes(std::span(&number, 1)))));
      RC_ASSERT(std::strtod(text.c_str(), nullptr) == number);
      RC_ASSERT(text.find_first_of(".e") != std::string::npos);
    }
  }));
}

TEST(JsonText, ADamagedDocumentIsRefusedOrGivesBoundedUtf8) {
  EXPECT_TRUE(rc::check([](std::uint16_t place, char damage) {
    for (const Case& c : kLogged) {
      std::string document = from_hex(c.hex);
      document[place % document.size()] = damage;
      try {
        const std::string text = text_of(document);
        RC_ASSERT(is_utf8(text) && text.size() <= kMaxJsonGrowth * document.size());
      } catch (const Error& error) {
        RC_ASSERT(error.kind() == ErrorKind::kCorrupt);
      }
    }
  }));
}

}  // namespace
}  // namespace rowtap
