#include "capture/spool.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "base/byte_reader.h"

namespace rowtap {
namespace {

std::vector<std::string> payloads_of(Spool& spool) {
  std::vector<std::string> payloads;
  for (std::uint64_t offset = 0; offset < spool.size();) {
    ByteReader records(spool.read_from(offset));
    offset += records.remaining();
    while (!records.at_end()) payloads.emplace_back(records.text(records.read<Record>().size));
  }
  return payloads;
}

TEST(Spool, KeepsWhatWasNotTruncatedInMemoryAndOnDisk) {
  std::mt19937 random(1);
  Spool spool;
  std::vector<std::string> expected;
  std::vector<std::uint64_t> starts;
  for (int step = 0; step < 400; ++step) {
    starts.push_back(spool.size());
    expected.emplace_back(random() % (step % 10 == 0 ? 2'000'000 : 9000), static_cast<char>(step));
    spool.append({}, {as_bytes(expected.back())});
    if (step % 97 == 0) spool.park();
    if (step % 50 == 49) {
      const std::size_t kept = expected.size() - 1 - random() % 20;
      spool.truncate(starts[kept]);
      starts.resize(kept);
      expected.resize(kept);
      ASSERT_TRUE(payloads_of(spool) == expected) << "at step " << step;
    }
  }
  ASSERT_GT(spool.size(), 16U << 20);
  spool.clear();
  EXPECT_TRUE(payloads_of(spool).empty());
}

}  // namespace
}  // namespace rowtap
