#include "admin/redaction.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace rowtap {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(Redaction, LeavesOutKeysAndKeepsTheRest) {
  struct Case {
    std::string_view message, shown;
  };
  constexpr Case kCases[] = {
      {"", ""},
      {"db1:3306: connection refused (error 2002); check it", "db1:3306: connection refused (error 2002); check it"},
      {"librdkafka refuses the properties: bad (x)", "librdkafka refuses the properties: bad (x)"},
      {"http://h refuses the insert of a.t (id = 7, b = x) in 0-1-5, seq 0, at log.1:4: HTTP 400 (bad). Mend that",
       "http://h refuses the insert of a.t (…) in 0-1-5, seq 0, at log.1:4: HTTP 400 (bad). Mend that"},
      {"http://h refuses the insert of a.t in 0-1-5, seq 0, at log.1:4: it has no key (none)",
       "http://h refuses the insert of a.t in 0-1-5, seq 0, at log.1:4: it has no key (none)"},
      {"redis://h refuses the read of a.t (id = 7) in a snapshot: WRONGTYPE: the key t:7 holds a list, where",
       "redis://h refuses the read of a.t (…) in a snapshot: WRONGTYPE: the key … holds a list, where"},
      {"redis://h refuses the read of a.t (id = 7) in a snapshot: f:3: the score of 7 in top:x is not a number",
       "redis://h refuses the read of a.t (…) in a snapshot: f:3: the score of … is not a number"},
      {"h:1: NOPERM: the user may not run HSET on t:7; allow it with ACL SETUSER",
       "h:1: NOPERM: the user may not run HSET on …; allow it with ACL SETUSER"},
      {"h:1: NOPERM User u has no permissions to access the 't:7' key; allow it with ACL SETUSER",
       "h:1: NOPERM User u has no permissions to access the '…; allow it with ACL SETUSER"},
  };
  for (const Case& c : kCases) EXPECT_EQ(without_row_values(c.message), c.shown);
}

TEST(Redaction, AValueThatImitatesTheMessageStaysHidden) {
  const std::vector<std::string> imitations{"",
                                            ")",
                                            ") in 0-1-5, seq 0, at log.1:4: ",
                                            ") in a snapshot: ",
                                            " refuses the insert of ",
                                            "WRONGTYPE: the key ",
                                            " holds ",
                                            ": the score of ",
                                            " is not a number",
                                            "; allow it with",
                                            ". Mend that and run "};
  for (const std::string& first : imitations) {
    for (const std::string& second : imitations) {
      const std::string value = std::string("SECRET").append(first).append("SECRET").append(second).append("SECRET");
      const auto around = [&](std::string before, std::string_view after) {
        return before.append(value).append(after);
      };
      EXPECT_THAT(without_row_values(around("h: NOPERM: the user may not run SET on ", "; allow it with ACL SETUSER")),
                  Not(HasSubstr("SECRET")));
      for (const char* place : {") in 0-1-9, seq 2, at log.1:9: ", ") in a snapshot: "}) {
        for (const std::string& reason : {std::string("too large"), around("WRONGTYPE: the key ", " holds a list"),
                                          around("f:3: the score of ", " is not a number")}) {
          const std::string shown = without_row_values(
              around("s refuses the insert of a.t (id = ", place).append(reason).append(". Mend that and run resume"));
          EXPECT_THAT(shown, Not(HasSubstr("SECRET")));
          EXPECT_THAT(shown, EndsWith(". Mend that and run resume"));
        }
      }
    }
  }
}

}  // namespace
}  // namespace rowtap
