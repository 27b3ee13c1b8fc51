// The files in tests/data are what real servers logged for the cases of the same names in tests/blackbox/cases.
// Expected values are those that the cases wrote.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "base/utf8.h"
#include "support/decode_bytes.h"

namespace rowtap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The operation and the images of each change to one table.
std::vector<std::string> rows_of(const std::string& file, const std::string& table) {
  const Decoded decoded = decode_bytes(read_test_data(file), {.filter = TableFilter({table}, {})});
  EXPECT_FALSE(decoded.error) << decoded.error->what();
  std::vector<std::string> rows;
  std::istringstream lines(decoded.json);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t images = std::min(line.find(R"("before":)"), line.find(R"("after":)"));
    if (images != std::string::npos)
      rows.push_back(line.substr(7, 6) + ' ' + line.substr(images, line.size() - images - 1));
  }
  return rows;
}

TEST(RecordedBinlogs, ValuesAreThoseThatWereWritten) {
  for (const char* file : {"mysql-5.7-basic-dml.binlog", "mysql-8.4-basic-dml.binlog", "mariadb-basic-dml.binlog"}) {
    SCOPED_TRACE(file);
    std::vector<std::string> rows = rows_of(file, "app.users");
    rows.resize(3);
    EXPECT_THAT(
        rows,
        ElementsAre(
            R"(insert "after":{"id":1,"name":"ada","age":200,"balance":"-0.50","seen":"2024-02-29T12:00:00.120Z","score":0.1,"photo":"AP8="})",
            R"(insert "after":{"id":2,"name":"李雷","age":null,"balance":"19.90","seen":null,"score":3.4e+38,"photo":""})",
            R"(insert "after":{"id":3,"name":"","age":0,"balance":"0.00","seen":null,"score":null,"photo":null})"));
  }
}

TEST(RecordedBinlogs, XaRowsComeAtTheirCommit) {
  for (const char* file : {"mysql-8.4-tx-xa.binlog", "mariadb-tx-xa.binlog", "mysql-8.4-compressed-tx-xa.binlog"}) {
    EXPECT_THAT(
        rows_of(file, "app.orders"),
        ElementsAre(R"(insert "after":{"id":1,"state":"old"})", R"(insert "after":{"id":2,"state":"old"})",
                    R"(insert "after":{"id":5,"state":"between"})", R"(insert "after":{"id":4,"state":"from c"})",
                    R"(update "before":{"id":2,"state":"old"},"after":{"id":2,"state":"one phase"})",
                    R"(update "before":{"id":1,"state":"old"},"after":{"id":1,"state":"from a"})",
                    R"(insert "after":{"id":3,"state":"from a"})"))
        << file;
  }
}

TEST(RecordedBinlogs, RowsThatASavepointUndidAreLeftOut) {
  EXPECT_THAT(rows_of("mariadb-tx-savepoints-logged.binlog", "app.jobs"),
              ElementsAre(R"(insert "after":{"id":1,"state":"kept"})", R"(insert "after":{"id":4,"state":"kept"})",
                          R"(insert "after":{"id":6,"state":"later"})"));
}

TEST(RecordedBinlogs, AStreamSaysWhereToGoOn) {
  const std::string path = ROWTAP_TEST_DATA "/mariadb-basic-dml.binlog";
  const auto count_rest = [](ChangeStream& stream) {
    std::size_t count = 0;
    while (!stream.ended()) count += stream.read().size();
    return count;
  };
  ChangeStream whole = ChangeStream::from_files({path});
  ChangeStream first = ChangeStream::from_files({path});
  std::size_t count = 0;
  while (count < 10) count += first.read().size();
  first.stop();
  EXPECT_EQ(count_rest(first), 0U);
  ChangeStream second = ChangeStream::from_files({path}, {.from = first.position()});
  EXPECT_EQ(count + count_rest(second), count_rest(whole));
}

std::string draw_binlog() {
  return read_test_data(*rc::gen::element<std::string>("mysql-5.7-basic-dml.binlog", "mysql-8.4-tx-xa.binlog",
                                                       "mariadb-tx-savepoints-logged.binlog"));
}

std::size_t draw_below(std::size_t limit) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, limit)); }

RC_GTEST_PROP(DamagedBinlogs, ACutLeavesWholeTransactions, ()) {
  const std::string binlog = draw_binlog();
  const Decoded cut = decode_bytes(binlog.substr(0, draw_below(binlog.size())));
  RC_ASSERT(cut.ends_whole);
  RC_ASSERT(decode_bytes(binlog).json.starts_with(cut.json));
}

RC_GTEST_PROP(DamagedBinlogs, AChangedByteIsAnErrorBehindWholeTransactions, ()) {
  constexpr std::size_t kInUseFlag = 21;
  std::string binlog = draw_binlog();
  const std::string intact = decode_bytes(binlog).json;
  const std::size_t at = draw_below(binlog.size());
  RC_PRE(at != kInUseFlag);
  binlog[at] = static_cast<char>(binlog[at] ^ (1 + draw_below(255)));
  const Decoded damaged = decode_bytes(binlog);
  RC_ASSERT(damaged.error.has_value());
  RC_ASSERT(damaged.ends_whole);
  RC_ASSERT(intact.starts_with(damaged.json));
}

RC_GTEST_PROP(DamagedBinlogs, WithoutChecksumsOutputIsStillWholeAndValid, ()) {
  std::string binlog = read_test_data(*rc::gen::element<std::string>("mysql-8.4-compressed-tx-xa.binlog",
                                                                     "mysql-9-unchecked-json-partial.binlog",
                                                                     "mariadb-unchecked-value-time.binlog"));
  for (int i = 0; i < 3; ++i) binlog[draw_below(binlog.size())] = static_cast<char>(draw_below(256));
  const Decoded damaged = decode_bytes(binlog, {.unknown_schema = UnknownSchema::kPositional});
  RC_ASSERT(damaged.ends_whole);
  RC_ASSERT(is_utf8(damaged.json));
}

TEST(DamagedBinlogs, NoDamageToTheFormatDescriptionTurnsChecksumsOff) {
  constexpr std::size_t kFormatEnd = 127;
  const std::string intact = read_test_data("mysql-8.4-basic-dml.binlog");
  for (std::size_t at = 0; at < kFormatEnd; ++at) {
    std::string binlog = intact;
    binlog[at] = binlog[at] == 0 ? '\x02' : '\0';
    const Decoded damaged = decode_bytes(binlog);
    EXPECT_TRUE(damaged.error && damaged.json.empty()) << "byte " << at;
  }
}

TEST(DamagedBinlogs, AHugeSizeIsNotTakenForAnEventStillBeingWritten) {
  std::string binlog = read_test_data("mysql-8.4-basic-dml.binlog");
  binlog[21] = 1;         // In use.
  binlog[127 + 10] = 99;  // The second byte of the second event's size.
  const Decoded damaged = decode_bytes(binlog);
  ASSERT_TRUE(damaged.error);
  EXPECT_THAT(damaged.error->what(), HasSubstr(":127: the event's size"));
}

}  // namespace
}  // namespace rowtap
