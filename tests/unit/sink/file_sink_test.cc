#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "rowtap/error.h"
#include "rowtap/json_writer.h"
#include "sink/sinks.h"

namespace {

// Called before each sync of this program. False makes the sync fail.
std::function<bool(int descriptor)> before_sync;

}  // namespace

// The tests themselves decide what a power loss leaves, so no real sync is needed.
extern "C" int fdatasync(int fildes) {
  if (!before_sync || before_sync(fildes)) return 0;
  errno = ENOSPC;
  return -1;
}

extern "C" int fsync(int fd) { return fdatasync(fd); }

namespace rowtap {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Transaction kTransaction{.id = "0-1-23", .file = "binlog.000007", .offset = 1180};
const Table kTable{.database = "shop", .name = "orders", .columns = {{.name = "id"}}};
constexpr int kRowsInBatch = 3;
constexpr int kBatches = 12;

std::string contents(const fs::path& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

void append_to(const fs::path& path, const std::string& text) { std::ofstream(path, std::ios::app) << text; }

ino_t inode_of(const fs::path& path) {
  struct stat status {};
  ::stat(path.c_str(), &status);
  return status.st_ino;
}

void for_each_change(int batch, const std::function<void(const Change&)>& visit) {
  for (int row = 0; row < kRowsInBatch; ++row) {
    const Value id = Value::of_signed(batch * kRowsInBatch + row);
    visit({.transaction = &kTransaction, .table = &kTable, .after = {&id, 1}});
  }
}

std::string lines_of_batches(int first, int end) {
  JsonWriter lines;
  for (int batch = first; batch < end; ++batch)
    for_each_change(batch, [&](const Change& change) { lines.append(change); });
  return std::string(lines.text());
}

// Its checkpoint is the number of the next batch, and outgrows the state's slots along the way.
void send_batch(Sink& sink, int batch) {
  for_each_change(batch, [&](const Change& change) { sink.add(change); });
  sink.send(std::to_string(batch + 1) + std::string(batch * 500, ' '));
}

class FileSinkTest : public testing::Test {
 public:
  FileSinkTest() { start_afresh(); }
  ~FileSinkTest() override {
    before_sync = nullptr;
    fs::remove_all(home);
  }

  void start_afresh() {
    fs::remove_all(home);
    fs::create_directories(home);
    warnings.clear();
  }

  std::unique_ptr<Sink> make(const std::string& name = "out", const std::string& state = "state") {
    Section pipe = Section::from_text("sink = 'file:" + (home / name).string() + "'\n" + settings, "test.toml");
    return read_sink(pipe)->make({.pipe = "audit",
                                  .state_path = home / state,
                                  .abort = &abort,
                                  .on_warning = [this](const std::string& warning) { warnings.push_back(warning); }});
  }

  // As a pipe would, from the sink's checkpoint on.
  void deliver(int end = kBatches) {
    const auto sink = make();
    for (int batch = std::stoi(sink->open().value_or("0")), unconfirmed = 0; batch < end; ++batch) {
      send_batch(*sink, batch);
      if (++unconfirmed < 2 && batch + 1 < end) continue;
      for (; unconfirmed > 0; --unconfirmed) sink->confirm();
      if (batch % 4 == 1) sink->tend();
    }
  }

  [[nodiscard]] std::set<std::string> rotated() const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(home)) {
      if (const std::string name = entry.path().filename(); name.starts_with("out.0")) names.insert(name);
    }
    return names;
  }

  [[nodiscard]] std::string all_lines() const {
    std::string lines;
    for (const std::string& name : rotated()) lines += contents(home / name);
    return lines + contents(out);
  }

  // Delivers in a process that dies at the sync with that number; false if there are not that many.
  bool die_at_sync(int number, bool loses_power) {
    if (const pid_t child = ::fork(); child != 0) {
      int status = 0;
      ::waitpid(child, &status, 0);
      EXPECT_TRUE(WIFEXITED(status));
      return WEXITSTATUS(status) == 1;
    }
    std::map<ino_t, std::string> on_disk;
    std::vector<std::ifstream> held;  // So that no inode's number is used again.
    before_sync = [&](int descriptor) {
      if (number-- > 0) {
        const fs::path file = "/proc/self/fd/" + std::to_string(descriptor);
        if (fs::is_regular_file(file)) on_disk[inode_of(file)] = contents(file);
        held.emplace_back(file);
        return true;
      }
      for (const auto& entry : fs::directory_iterator(home)) {
        if (loses_power) std::ofstream(entry.path()) << on_disk[inode_of(entry.path())];
      }
      ::_exit(1);
    };
    try {
      deliver();
    } catch (...) {
      std::abort();
    }
    ::_exit(0);
  }

  void overwrite_in_state(const std::string& old_text, const std::string& new_text) const {
    const std::size_t place = contents(home / "state").find(old_text);
    ASSERT_NE(place, std::string::npos);
    std::fstream(home / "state").seekp(static_cast<std::streamoff>(place)) << new_text;
  }

  fs::path home = fs::path(testing::TempDir()) / ("rowtap-file-sink-" + std::to_string(::getpid()));
  fs::path out = home / "out";
  std::string settings;
  StopSignal abort;
  std::vector<std::string> warnings;
};

TEST_F(FileSinkTest, HoldsEachLineOnceAfterACrashAtAnyStep) {
  settings = "rotate_size = 1024";
  for (const bool loses_power : {false, true}) {
    int step = 0;
    for (start_afresh(); die_at_sync(step, loses_power); ++step, start_afresh()) {
      SCOPED_TRACE(testing::Message() << "step " << step << ", power " << loses_power);
      deliver();
      ASSERT_EQ(all_lines(), lines_of_batches(0, kBatches));
      ASSERT_THAT(rotated(), testing::IsSupersetOf({"out.000001", "out.000002", "out.000003"}));
      ASSERT_THAT(warnings, IsEmpty());
    }
    EXPECT_GT(step, kBatches);
  }
}

TEST_F(FileSinkTest, HoldsEachLineOnceAfterAFullDiskAtAnyStep) {
  settings = "rotate_size = 1024";
  for (const int failures : {1, 1000}) {
    for (int step = 0, syncs = 1; step < syncs; ++step) {
      SCOPED_TRACE(testing::Message() << "step " << step << ", failures " << failures);
      start_afresh();
      syncs = 0;
      before_sync = [&](int /*descriptor*/) { return ++syncs <= step || syncs > step + failures; };
      try {
        deliver();
      } catch (const Error& error) {
        ASSERT_EQ(error.kind(), ErrorKind::kIo);
        ++syncs;
      }
      before_sync = nullptr;
      deliver();
      ASSERT_EQ(all_lines(), lines_of_batches(0, kBatches));
      ASSERT_THAT(warnings, IsEmpty());
    }
  }
}

TEST_F(FileSinkTest, TakesBackWhatWasNotConfirmed) {
  deliver(1);
  auto sink = make();
  sink->open();
  send_batch(*sink, 1);
  sink.reset();
  EXPECT_EQ(contents(out), lines_of_batches(0, 1));
}

TEST_F(FileSinkTest, ATornSlotLeavesTheStateBeforeIt) {
  deliver(1);
  auto sink = make();
  sink->open();
  send_batch(*sink, 1);
  sink->confirm();
  fs::copy(home / "state", home / "at the crash");
  sink.reset();
  fs::rename(home / "at the crash", home / "state");
  overwrite_in_state("checkpoint 2", "checkpoint 9");
  EXPECT_EQ(make()->open(), "1");
  EXPECT_EQ(contents(out), lines_of_batches(0, 1));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(FileSinkTest, DamagedStateCutsNothing) {
  deliver(2);
  fs::resize_file(home / "state", 30);
  EXPECT_EQ(make()->open(), std::nullopt);
  EXPECT_EQ(contents(out), lines_of_batches(0, 2));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("damaged")));
}

TEST_F(FileSinkTest, RefusesStateFromANewerVersion) {
  deliver(1);
  overwrite_in_state("rowtap-file-sink 1", "rowtap-file-sink 2");
  EXPECT_THAT([&] { make()->open(); }, testing::Throws<Error>(testing::Property(&Error::kind, ErrorKind::kState)));
}

TEST_F(FileSinkTest, StateForAnotherPathCutsNothing) {
  deliver(1);
  const std::string longer = lines_of_batches(1, 4);
  append_to(home / "other", longer);
  EXPECT_EQ(make("other")->open(), std::nullopt);
  EXPECT_EQ(contents(home / "other"), longer);
}

TEST_F(FileSinkTest, GoesOnInACopyUnderAnotherPath) {
  deliver(1);
  append_to(home / "other", lines_of_batches(0, 3));
  EXPECT_EQ(make("other")->open(), "1");
  EXPECT_EQ(contents(home / "other"), lines_of_batches(0, 1));
  EXPECT_EQ(contents(home / "other.stray"), lines_of_batches(1, 3));
}

TEST_F(FileSinkTest, DeletesOnlyFilesThatAreWhollyItsOwn) {
  settings = "rotate_size = 1024\nkeep_files = 1";
  append_to(out, "no line end");
  append_to(home / "out.000007", "older\n");
  deliver();
  EXPECT_THAT(rotated(), ElementsAre("out.000007", "out.000008", "out.000010"));
  EXPECT_EQ(contents(home / "out.000007"), "older\n");
  EXPECT_EQ(contents(home / "out.000008"), "no line end\n" + lines_of_batches(0, 3));
}

TEST_F(FileSinkTest, KeepsWhatAnotherProgramAppended) {
  deliver(1);
  append_to(out, "while it was closed\n");
  auto sink = make();
  sink->open();
  send_batch(*sink, 1);
  sink->confirm();
  append_to(out, "between batches\n");
  send_batch(*sink, 2);
  append_to(out, "during a batch\n");
  EXPECT_THROW(sink->confirm(), Error);
  sink.reset();
  deliver(3);
  EXPECT_EQ(contents(out), lines_of_batches(0, 3));
  EXPECT_EQ(contents(home / "out.stray"),
            "while it was closed\nbetween batches\n" + lines_of_batches(2, 3) + "during a batch\n");
}

TEST_F(FileSinkTest, ABatchThatWentToAMovedFileIsTakenBackThere) {
  deliver(1);
  auto sink = make();
  sink->open();
  send_batch(*sink, 1);
  fs::rename(out, home / "moved");
  EXPECT_THROW(sink->confirm(), Error);
  sink.reset();
  deliver(3);
  EXPECT_EQ(contents(home / "moved"), lines_of_batches(0, 1));
  EXPECT_EQ(contents(out), lines_of_batches(1, 3));
}

TEST_F(FileSinkTest, ALongerFileInItsPlaceIsNotCut) {
  deliver(1);
  const std::string foreign(5000, '\n');
  std::ofstream(out) << foreign;
  deliver(2);
  EXPECT_EQ(contents(out), foreign + lines_of_batches(1, 2));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("rewritten")));
}

TEST_F(FileSinkTest, ACopyInItsPlaceIsAsGood) {
  deliver(1);
  fs::copy(out, home / "copy");
  fs::rename(home / "copy", out);
  deliver(2);
  EXPECT_EQ(contents(out), lines_of_batches(0, 2));
  EXPECT_THAT(warnings, IsEmpty());
}

}  // namespace
}  // namespace rowtap
