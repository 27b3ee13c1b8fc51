#include "binlog/gtid.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "rowtap/error.h"

namespace rowtap {
namespace {

const std::string kA = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
const std::string kB = "00ff7f80-0102-4304-8506-0708090a0b0c";

std::string reprinted(const std::string& text) {
  const auto set = GtidSet::parse(text);
  return set ? set->to_string() : "refused";
}

TEST(GtidSet, ReadsSetsAsPeoplePasteThem) {
  EXPECT_EQ(reprinted(kA + ":7:1-3:4,\n" + kB + ":5"), kB + ":5," + kA + ":1-4:7");
  EXPECT_EQ(reprinted(" 3E11FA47-71CA-11E1-9E33-C80AA9429562:1-2,\\n" + kA + ":3 "), kA + ":1-3");
  EXPECT_EQ(reprinted(kA + ":Import:2:1-1," + kA + ":9:far:3"), kA + ":9:far:3:import:1-2");
  EXPECT_EQ(reprinted("7-2-9, 0-1-18446744073709551615"), "0-1-18446744073709551615,7-2-9");
  EXPECT_EQ(reprinted(""), "");
}

TEST(GtidSet, RefusesWhatIsNoSet) {
  for (const std::string& text :
       {kA, kA + ":", kA + ":0", kA + ":3-2", kA + ":1 2", kA + ":tag", kA + ":1-2-3", kA + ":9223372036854775807",
        kA + ":1,0-1-1", std::string("0-1"), std::string("4294967296-1-1"), std::string("binlog.000001:4")}) {
    EXPECT_EQ(reprinted(text), "refused") << text;
  }
}

TEST(GtidSet, FollowsLogOrderOnMariaDb) {
  GtidSet set = *GtidSet::parse("0-1-100,1-1-5");
  set.add({.flavor = Flavor::kMariaDb, .domain = 0, .server_id = 2, .number = 7});
  EXPECT_EQ(set.to_string(), "0-2-7,1-1-5");
  set.unite(*GtidSet::parse("0-1-9,1-1-4,2-1-1"));
  EXPECT_EQ(set.to_string(), "0-1-9,1-1-5,2-1-1");
  EXPECT_TRUE(set.contains(*GtidSet::parse("0-1-9,2-1-1")));
  EXPECT_FALSE(set.contains(*GtidSet::parse("0-1-10")));
  EXPECT_FALSE(set.contains(*GtidSet::parse("3-1-1")));
}

// The model: a plain set of origin, tag and number.
using Member = std::tuple<std::uint8_t, std::string, std::uint64_t>;
using Model = std::set<Member>;

rc::Gen<Member> members() {
  return rc::gen::resize(
      100, rc::gen::tuple(rc::gen::element<std::uint8_t>(0, 255), rc::gen::element<std::string>("", "", "tag"),
                          rc::gen::inRange<std::uint64_t>(1, 24)));
}

Gtid gtid_of(const Member& member) {
  return {.uuid = {std::get<0>(member)}, .tag = std::get<1>(member), .number = std::get<2>(member)};
}

GtidSet draw(Model& model) {
  GtidSet set;
  for (const Member& member : *rc::gen::container<std::vector<Member>>(members())) {
    set.add(gtid_of(member));
    model.insert(member);
  }
  return set;
}

RC_GTEST_PROP(GtidSet, HoldsWhatWasAddedAndNotRemoved, ()) {
  Model model;
  GtidSet set = draw(model);
  const Member removed = *members();
  set.remove(gtid_of(removed));
  model.erase(removed);
  for (int i = 0; i < 20; ++i) {
    const Member asked = *members();
    RC_ASSERT(set.contains(gtid_of(asked)) == model.contains(asked));
  }
  RC_ASSERT(set.empty() == model.empty());
}

RC_GTEST_PROP(GtidSet, UnionAndContainmentAreThoseOfSets, ()) {
  Model left_model;
  Model right_model;
  GtidSet left = draw(left_model);
  const GtidSet right = draw(right_model);
  RC_ASSERT(left.contains(right) == std::ranges::includes(left_model, right_model));

  GtidSet one_by_one = left;
  for (const Member& member : right_model) one_by_one.add(gtid_of(member));
  const GtidSet before = left;
  left.unite(right);
  RC_ASSERT(left == one_by_one);
  RC_ASSERT(left.contains(before) && left.contains(right));
}

RC_GTEST_PROP(GtidSet, SurvivesItsTextAndItsEncoding, ()) {
  Model model;
  const GtidSet set = draw(model);
  RC_ASSERT(GtidSet::parse(set.to_string()) == set);
  RC_ASSERT(GtidSet::decode(as_bytes(set.encode(Flavor::kMySql))) == set);
}

RC_GTEST_PROP(GtidSet, UnionOfDomainsContainsBoth, ()) {
  const auto draw_domains = [] {
    GtidSet set;
    for (const auto& [domain, tag, number] : *rc::gen::container<std::vector<Member>>(members())) {
      set.add(
          {.flavor = Flavor::kMariaDb, .domain = static_cast<std::uint32_t>(domain + tag.size()), .number = number});
    }
    return set;
  };
  const GtidSet left = draw_domains();
  const GtidSet right = draw_domains();
  GtidSet both = left;
  both.unite(right);
  RC_ASSERT(both.contains(left) && both.contains(right));
  RC_ASSERT((both == left) == left.contains(right));
  RC_ASSERT(GtidSet::parse(both.to_string()) == both);
}

TEST(GtidSet, RefusesAnEncodingThatClaimsMoreThanItHas) {
  EXPECT_THROW(GtidSet::decode(as_bytes(std::string_view("\xff\xff\xff\xff\0\0\0\0", 8))), Error);
}

}  // namespace
}  // namespace rowtap
