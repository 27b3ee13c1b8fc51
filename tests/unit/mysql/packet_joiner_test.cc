#include "mysql/packet_joiner.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "rowtap/error.h"

namespace rowtap {
namespace {

constexpr std::size_t kFullPacket = 0xffffff;

std::string framed(const std::vector<std::string>& messages) {
  std::string wire;
  std::uint32_t sequence = 0;
  for (std::string_view rest : messages) {
    for (bool more = true; more;) {
      const std::size_t size = std::min(rest.size(), kFullPacket);
      const auto header = static_cast<std::uint32_t>(size | ++sequence << 24);
      wire.append(reinterpret_cast<const char*>(&header), sizeof header).append(rest.substr(0, size));
      rest.remove_prefix(size);
      more = size == kFullPacket;
    }
  }
  return wire;
}

// Appends the messages that `wire` completes.
void feed(PacketJoiner& joiner, std::string_view wire, std::vector<std::string>& messages) {
  while (!wire.empty()) {
    const std::span<char> room = joiner.room();
    const std::size_t count = wire.copy(room.data(), room.size());
    joiner.received(count);
    wire.remove_prefix(count);
    while (joiner.next()) messages.emplace_back(as_text(joiner.message()));
  }
}

std::string patterned(std::size_t size) {
  std::string text = "a pattern of 21 bytes";
  while (text.size() < size) text += text;
  text.resize(size);
  return text;
}

RC_GTEST_PROP(PacketJoiner, MessagesDoNotDependOnHowReadsFall, (const std::vector<std::string>& sent)) {
  const std::string wire = framed(sent);
  const auto step = *rc::gen::inRange<std::size_t>(1, 50);
  PacketJoiner joiner;
  std::vector<std::string> received;
  for (std::size_t at = 0; at < wire.size(); at += step)
    feed(joiner, std::string_view(wire).substr(at, step), received);
  RC_ASSERT(received == sent);
}

TEST(PacketJoiner, JoinsFullPacketsAndGivesTheMemoryBack) {
  for (const std::size_t size : {kFullPacket - 1, kFullPacket, kFullPacket + 1, 2 * kFullPacket}) {
    const std::vector<std::string> sent{"a", patterned(size), "z"};
    const std::string wire = framed(sent);
    PacketJoiner joiner;
    std::vector<std::string> received;
    // The bytes around the second header come one at a time.
    std::string_view rest = wire;
    feed(joiner, rest.substr(0, kFullPacket), received);
    rest.remove_prefix(kFullPacket);
    for (int i = 0; i < 12; ++i, rest.remove_prefix(1)) feed(joiner, rest.substr(0, 1), received);
    feed(joiner, rest, received);
    EXPECT_TRUE(received == sent) << size;
    joiner.room();
    EXPECT_LE(joiner.memory_bytes(), std::size_t{4} << 20);
  }
}

TEST(PacketJoiner, SequenceNumbersWrapAndMayNotSkip) {
  PacketJoiner joiner;
  std::vector<std::string> received;
  feed(joiner, framed(std::vector<std::string>(300, "x")), received);
  EXPECT_EQ(received.size(), 300U);
  EXPECT_THROW(feed(joiner, framed({"x"}), received), Error);
}

TEST(PacketJoiner, RefusesAMessageOverTheLimitBeforeItArrives) {
  PacketJoiner joiner(kFullPacket + 9);
  std::vector<std::string> received;
  const std::string wire = framed({patterned(kFullPacket + 10)});
  EXPECT_THROW(feed(joiner, std::string_view(wire).substr(0, wire.size() - 10), received), Error);
}

}  // namespace
}  // namespace rowtap
