#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <future>
#include <stdexcept>
#include <thread>

#include "snapshot/announcer.h"

namespace rowtap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Notes what it hears, and then does what the test wants.
struct Recorder : SnapshotListener {
  void on_table_start(const Table& table, const TableStart& /*start*/) override { hear("start " + table.name); }
  void on_row(const Change& row) override { hear("row " + std::to_string(row.seq)); }
  void on_table_complete(const Table& /*table*/, std::uint64_t rows) override { hear("end " + std::to_string(rows)); }

  void hear(const std::string& event) {
    heard.push_back(event);
    if (react) react(event);
  }

  std::vector<std::string> heard;
  std::function<void(const std::string&)> react;
};

struct Listeners : testing::Test {
  std::shared_ptr<Recorder> add_recorder() {
    auto recorder = std::make_shared<Recorder>();
    listeners->add(recorder);
    return recorder;
  }

  void copy_table(std::size_t row_count = 2) {
    const Table table{.name = "t"};
    std::vector<Change> rows(row_count);
    for (std::size_t i = 0; i < row_count; ++i) rows[i].seq = i;
    announcer.table_start(table, {});
    announcer.rows(rows);
    announcer.table_complete(table, row_count);
  }

  std::shared_ptr<SnapshotListeners> listeners = std::make_shared<SnapshotListeners>();
  std::vector<std::string> log;
  Warnings warnings{[this](const std::string& line) { log.push_back(line); }};
  Announcer announcer{listeners, warnings};
};

auto is_whole_table() { return ElementsAre("start t", "row 0", "row 1", "end 2"); }

TEST_F(Listeners, HearEachEventOnceInTheOrderOfAdding) {
  const auto first = add_recorder();
  const auto second = add_recorder();
  listeners->add(first);
  listeners->add(nullptr);
  second->react = [&](const std::string& /*event*/) { EXPECT_EQ(first->heard, second->heard); };
  copy_table();
  EXPECT_THAT(first->heard, is_whole_table());
  EXPECT_THAT(second->heard, is_whole_table());
}

TEST_F(Listeners, OneAddedInACallbackHearsTheNextEvent) {
  const auto late = std::make_shared<Recorder>();
  add_recorder()->react = [&](const std::string& event) {
    if (event == "row 0") listeners->add(late);
  };
  copy_table();
  EXPECT_THAT(late->heard, ElementsAre("row 1", "end 2"));
}

TEST_F(Listeners, OneRemovedInACallbackHearsNoMore) {
  const auto first = add_recorder();
  const auto second = add_recorder();
  const auto third = add_recorder();
  first->react = [&](const std::string& event) {
    if (event == "row 0") listeners->remove(second.get());
  };
  copy_table();
  EXPECT_THAT(second->heard, ElementsAre("start t"));
  EXPECT_THAT(third->heard, is_whole_table());
  EXPECT_FALSE(listeners->remove(second.get()));
}

TEST_F(Listeners, OneThatRemovesItselfLivesUntilItReturns) {
  const std::weak_ptr<Recorder> weak = add_recorder();
  int calls = 0;
  weak.lock()->react = [&](const std::string& /*event*/) {
    ++calls;
    EXPECT_TRUE(listeners->remove(weak.lock().get()));
    EXPECT_FALSE(weak.expired());
  };
  copy_table();
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(weak.expired());
}

TEST_F(Listeners, ADestructorMayAddAnother) {
  const auto heir = std::make_shared<Recorder>();
  Recorder leaving;
  listeners->add({&leaving, [&](SnapshotListener* /*listener*/) { listeners->add(heir); }});
  listeners->remove(&leaving);
  copy_table();
  EXPECT_THAT(heir->heard, is_whole_table());
}

TEST_F(Listeners, ACallbackMayWaitForAThreadThatChangesThem) {
  const auto first = add_recorder();
  const auto late = std::make_shared<Recorder>();
  first->react = [&](const std::string& /*event*/) {
    std::thread([&] {
      listeners->add(late);
      listeners->remove(first.get());
    }).join();
  };
  copy_table();
  EXPECT_THAT(first->heard, ElementsAre("start t"));
  EXPECT_THAT(late->heard, ElementsAre("row 0", "row 1", "end 2"));
}

TEST_F(Listeners, OthersComingAndGoingCostAListenerNoEvent) {
  const auto steady = add_recorder();
  const auto come_and_go = [this] {
    for (int i = 0; i < 5000; ++i) EXPECT_TRUE(listeners->remove(add_recorder().get()));
  };
  const auto is_running = [](const std::future<void>& work) {
    return work.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  };
  const std::future<void> one = std::async(std::launch::async, come_and_go);
  const std::future<void> other = std::async(std::launch::async, come_and_go);
  while (is_running(one) || is_running(other)) {
    steady->heard.clear();
    copy_table();
    ASSERT_THAT(steady->heard, is_whole_table());
  }
}

TEST_F(Listeners, ExceptionsAreLoggedAndCountedAndDisturbNobody) {
  const auto failing = add_recorder();
  const auto other = add_recorder();
  failing->react = [](const std::string& event) {
    if (event == "row 1") throw 7;  // NOLINT(hicpp-exception-baseclass)
    throw std::runtime_error("no " + event);
  };
  copy_table();
  EXPECT_THAT(failing->heard, is_whole_table());
  EXPECT_THAT(other->heard, is_whole_table());
  EXPECT_EQ(listeners->failures(), 4);
  EXPECT_THAT(log, ElementsAre(HasSubstr("no start t"), HasSubstr("no row 0"), HasSubstr("no std::exception"),
                               HasSubstr("no end 2")));
}

TEST_F(Listeners, OneThatAlwaysThrowsDoesNotFloodTheLog) {
  add_recorder()->react = [](const std::string& event) { throw std::runtime_error(event); };
  copy_table(1022);
  EXPECT_EQ(listeners->failures(), 1024);
  ASSERT_LT(log.size(), 20);
  EXPECT_THAT(log.back(), HasSubstr("failure 1024"));
}

TEST_F(Listeners, NoneAreNeeded) {
  const auto unrelated = add_recorder();
  Announcer(nullptr, warnings).table_start({}, {});
  EXPECT_THAT(unrelated->heard, IsEmpty());
}

}  // namespace
}  // namespace rowtap
