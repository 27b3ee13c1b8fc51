// The cells are from a binlog of MariaDB 10.11, and the texts from its SELECT.

#include "value/mariadb_types.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "rowtap/error.h"
#include "support/hex.h"

namespace rowtap {
namespace {

std::string text_of(char* (*write)(char*, Bytes), std::string_view hex) {
  std::vector<char> out(kAddressTextRoom);
  return {out.data(), write(out.data(), as_bytes(from_hex(hex)))};
}

std::string uncompressed(std::string_view hex, std::size_t max_bytes = 500) {
  Buffer out;
  append_uncompressed_cell(out, as_bytes(from_hex(hex)), max_bytes);
  return std::string(out.text());
}

std::string ab_times(int count) {
  std::string text;
  while (count-- > 0) text += "ab";
  return text;
}

TEST(MariaDbTypes, UuidsOfEveryVersionAreInTextOrder) {
  for (const char version : std::string_view("014678f")) {
    EXPECT_EQ(text_of(write_uuid, std::string("0123456789ab") + version + "def8123456789abcd"),
              std::string("01234567-89ab-") + version + "def-8123-456789abcd00");
  }
  EXPECT_EQ(text_of(write_uuid, ""), "00000000-0000-0000-0000-000000000000");
}

TEST(MariaDbTypes, AddressesAreShortenedAsByTheServer) {
  EXPECT_EQ(text_of(write_inet4, "0a"), "10.0.0.0");
  EXPECT_EQ(text_of(write_inet4, "ffffffff"), "255.255.255.255");
  for (const auto& [hex, text] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"", "::"},
           {"00000000000000000000000000000001", "::1"},
           {"00000000000000000000ffff01020304", "::ffff:1.2.3.4"},
           {"00000000000000000000ffff", "::ffff:0.0.0.0"},
           {"00000000000000000000000001020304", "::1.2.3.4"},
           {"0000000000000000000000000001", "::0.1.0.0"},
           {"000000000000000000000000000001", "::100"},
           {"00000000000000000000fffe01020304", "::fffe:102:304"},
           {"00000000000000000001ffff00010001", "::1:ffff:1:1"},
           {"00010000000200030004000500060007", "1::2:3:4:5:6:7"},
           {"0001000200030004000500060007", "1:2:3:4:5:6:7::"},
           {"00010000000000020000000000030004", "1::2:0:0:3:4"},
           {"0001000000020000000000000003", "1:0:2::3:0"},
           {"ffffffffffffffffffffffffffffffff", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"},
       }) {
    EXPECT_EQ(text_of(write_inet6, hex), text);
  }
}

TEST(MariaDbTypes, RefusesCellsThatAreTooLong) {
  EXPECT_THROW(text_of(write_inet4, "0102030405"), Error);
  EXPECT_THROW(text_of(write_inet6, std::string(34, '1')), Error);
  EXPECT_THROW(text_of(write_uuid, std::string(34, '1')), Error);
}

TEST(MariaDbTypes, UnpacksEachFormOfCompressedCell) {
  EXPECT_EQ(uncompressed(""), "");
  EXPECT_EQ(uncompressed("00 73686f7274", 5), "short");
  EXPECT_EQ(uncompressed("89 c8 4b4c4a1c161000", 200), ab_times(100));
  EXPECT_EQ(uncompressed("8a 0190 4b4c4a1c8583080200"), ab_times(200));
  EXPECT_EQ(uncompressed("81 c8 789c4b4c4a1c161000e98f4c2d"), ab_times(100));
}

TEST(MariaDbTypes, RefusesDamagedCompressedCells) {
  EXPECT_THROW(uncompressed("00 73686f7274", 4), Error);
  EXPECT_THROW(uncompressed("89 c8 4b4c4a1c161000", 199), Error);
  for (const char* hex : {"79 c8 4b4c4a1c161000", "89 c7 4b4c4a1c161000", "89 c9 4b4c4a1c161000", "89 c8 4b4c4a",
                          "8a 01", "81 c8 789c4b4c4a1c161000e98f4c2e"}) {
    EXPECT_THROW(uncompressed(hex), Error) << hex;
  }
}

}  // namespace
}  // namespace rowtap
