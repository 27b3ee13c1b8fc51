#include "base/byte_reader.h"

#include <gtest/gtest.h>

#include "rowtap/error.h"

namespace rowtap {
namespace {

using namespace std::string_view_literals;

TEST(ByteReader, ReadsIntegersTheSameNearAndFarFromTheEnd) {
  for (const std::string_view bytes : {"\x01\x02\x03"sv, "\x01\x02\x03 and more"sv}) {
    EXPECT_EQ(ByteReader(as_bytes(bytes)).uint_le(3), 0x030201U);
    EXPECT_EQ(ByteReader(as_bytes(bytes)).uint_be(3), 0x010203U);
    EXPECT_EQ(ByteReader(as_bytes(bytes)).uint_le(0), 0U);
  }
}

TEST(ByteReader, ReadsEachWidthOfLength) {
  ByteReader reader(as_bytes("\xfa\xfc\x01\x02\xfd\x01\x02\x03\xfe\x01\0\0\0\0\0\0\x80"sv));
  EXPECT_EQ(reader.length_encoded(), 250U);
  EXPECT_EQ(reader.length_encoded(), 0x0201U);
  EXPECT_EQ(reader.length_encoded(), 0x030201U);
  EXPECT_EQ(reader.length_encoded(), 0x8000000000000001U);
  EXPECT_TRUE(reader.at_end());
}

TEST(ByteReader, RefusesToPassTheEnd) {
  ByteReader reader(as_bytes("abc"));
  EXPECT_THROW(reader.u32(), Error);
  EXPECT_THROW(reader.take(~std::uint64_t{0}), Error);
  EXPECT_THROW(ByteReader(as_bytes("\xfb")).length_encoded(), Error);
  EXPECT_EQ(reader.text(3), "abc");
}

}  // namespace
}  // namespace rowtap
