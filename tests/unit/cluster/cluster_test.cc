#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "cluster/blobs.h"
#include "cluster/roll.h"
#include "rowtap/error.h"
#include "zookeeper/address.h"

namespace rowtap::cluster {
namespace {

std::string noise(std::size_t size) {
  std::mt19937 chance(1);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(chance()); });
  return bytes;
}

TEST(Chunks, AreBoundedAndMakeUpTheWhole) {
  for (const std::string& bytes : {std::string(), noise(1), noise(3'000'000), std::string(3'000'000, 'x')}) {
    std::string whole;
    for (const std::string_view chunk : cut_into_chunks(bytes)) {
      EXPECT_LE(chunk.size(), kMostChunkBytes);
      whole += chunk;
    }
    EXPECT_TRUE(whole == bytes);
  }
}

TEST(Chunks, OutlastAnInsertionBeforeThem) {
  const std::string before = noise(3'000'000);
  const std::string after = std::string(before).insert(100'000, "a new column");
  const std::vector<std::string_view> known = cut_into_chunks(before);
  const auto is_new = [&](std::string_view chunk) { return std::ranges::count(known, chunk) == 0; };
  EXPECT_LE(std::ranges::count_if(cut_into_chunks(after), is_new), 2);
}

// This is node 1, and leads the sources `a` and `b`.
Roll roll_with(Fitness own, Fitness other) {
  Roll roll{.self = 1, .seats = {{"a", {1, 1}}, {"b", {1, 1}}}};
  roll.members[1].note.offer.sources = {{"a", own}, {"b", own}};
  roll.members[2].note.offer.sources = {{"a", other}};
  return roll;
}

TEST(Roll, PrefersTheFitterAndThenTheIdlerNode) {
  EXPECT_EQ(roll_with(Fitness::kWarm, Fitness::kWarm).best_for("a"), 2);
  EXPECT_EQ(roll_with(Fitness::kWarm, Fitness::kBehind).best_for("a"), 1);
  EXPECT_EQ(roll_with(Fitness::kFailing, Fitness::kWarm).best_for("b"), 1);
  EXPECT_EQ(roll_with(Fitness::kWarm, Fitness::kWarm).best_for("unknown"), std::nullopt);
}

TEST(Roll, PassesOverASilentNode) {
  Roll roll = roll_with(Fitness::kWarm, Fitness::kFailing);
  ASSERT_NE(roll.leader_of("a"), nullptr);
  roll.members[1].is_silent = true;
  EXPECT_EQ(roll.leader_of("a"), nullptr);
  EXPECT_EQ(roll.best_for("a"), 2);
}

TEST(Roll, MovesASourceOnlyWhereItWouldStay) {
  EXPECT_TRUE(roll_with(Fitness::kFailing, Fitness::kBehind).has_fitter("a"));
  EXPECT_FALSE(roll_with(Fitness::kFailing, Fitness::kFailing).has_fitter("a"));
  EXPECT_TRUE(roll_with(Fitness::kIncomplete, Fitness::kBehind).has_fitter("a"));
  EXPECT_FALSE(roll_with(Fitness::kIncomplete, Fitness::kIncomplete).has_fitter("a"));
  EXPECT_FALSE(roll_with(Fitness::kBehind, Fitness::kWarm).has_fitter("a"));
  EXPECT_FALSE(roll_with(Fitness::kBehind, Fitness::kBehind).has_idler("a"));
  Roll roll = roll_with(Fitness::kWarm, Fitness::kWarm);
  EXPECT_TRUE(roll.has_idler("a"));
  roll.seats.erase("b");
  EXPECT_FALSE(roll.has_idler("a"));
}

TEST(ZooKeeperAddress, TakesWhatPeopleType) {
  EXPECT_EQ(zk::Address::parse(" zk1 , ZK_2:2182,[::1]/a//b/ ").to_string(), "zk1:2181,ZK_2:2182,[::1]:2181/a/b");
  EXPECT_EQ(zk::Address::parse("zk1:1/").chroot, "");
  for (const char* text : {"", "zk1,", "zk:x", "::1", "zk://zk1", "zk1;zk2", "zk/..", "zk:2181 zk:2182"}) {
    EXPECT_THROW(zk::Address::parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace rowtap::cluster
