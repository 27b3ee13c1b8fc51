#include "base/words.h"

#include <gtest/gtest.h>

namespace rowtap {
namespace {

TEST(Printable, KeepsTextAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("café 店 😀"), "café 店 😀");
  EXPECT_EQ(printable("\x1b[2J\r\x7f"), R"(\x1b[2J\x0d\x7f)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");                          // The one-character form of ESC [.
  EXPECT_EQ(printable("\xc0\x9b\xff\xe5\xba"), R"(\xc0\x9b\xff\xe5\xba)");  // Overlong, invalid, cut short.
}

}  // namespace
}  // namespace rowtap
