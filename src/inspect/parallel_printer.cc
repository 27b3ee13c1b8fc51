// Each thread takes the next stretch of the log with a ticket, prints it into its own buffer, and writes that when the
// ticket's turn has come. So a stretch stays in the cache of one core from being read to being written.

#include "inspect/parallel_printer.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <numeric>
#include <system_error>
#include <thread>

#include "base/fail.h"
#include "capture/transaction_decoder.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kStretchBytes = std::size_t{256} << 10;
constexpr std::size_t kStretchTransactions = 256;
// A thread that has printed this much waits for its turn before it goes on.
constexpr std::size_t kMostHeldBytes = std::size_t{3} << 20;
constexpr std::size_t kMostKeptBytes = std::size_t{20} << 20;

// Lets the holders of tickets 0, 1, 2 … act one after another.
class Turns {
 public:
  // False if an earlier one has called off the rest.
  bool await(std::uint64_t ticket) {
    std::unique_lock lock(mutex_);
    passed_.wait(lock, [&] { return turn_ == ticket || is_called_off_; });
    return !is_called_off_;
  }

  void pass() {
    const std::scoped_lock lock(mutex_);
    ++turn_;
    passed_.notify_all();
  }

  void call_off() {
    const std::scoped_lock lock(mutex_);
    is_called_off_ = true;
    passed_.notify_all();
  }

  [[nodiscard]] bool is_called_off() const noexcept { return is_called_off_; }

 private:
  std::mutex mutex_;
  std::condition_variable passed_;
  std::uint64_t turn_ = 0;
  std::atomic<bool> is_called_off_ = false;
};

struct Shared {
  Shared(LogReader& reader, const ParallelPrinting& options) : printing(options), log(reader) {}

  const ParallelPrinting& printing;

  std::mutex reading;
  LogReader& log;
  std::uint64_t next_ticket = 0;
  bool has_log_ended = false;

  Turns turns;
  // For whoever has the turn.
  Warnings warnings{printing.on_warning};
  std::exception_ptr failure;
};

class Worker {
 public:
  explicit Worker(Shared& shared)
      : shared_(shared),
        warnings_([this](const std::string& message) { notes_.emplace_back(warnings_.newest_topic(), message); }),
        writer_(
            shared.printing.make_writer([this](const std::string& message) { notes_.emplace_back(message, message); })),
        selection_(shared.printing.make_selection ? shared.printing.make_selection() : Selection({}, {}, {})),
        decoder_(
            warnings_, selection_.takes_all() ? TransactionDecoder::Admit() : [this](Change& change) {
              return selection_.takes(change, current_->gtid);
            }) {}

  void run() noexcept {
    while (take_stretch() && finish_stretch()) shared_.turns.pass();
  }

 private:
  struct Taken {
    RawTransaction raw;
    Transaction transaction;
    std::optional<Gtid> gtid;
  };

  bool take_stretch() noexcept {
    const std::scoped_lock lock(shared_.reading);
    if (shared_.has_log_ended || shared_.turns.is_called_off()) return false;
    ticket_ = shared_.next_ticket++;
    has_turn_ = false;
    count_ = 0;
    try {
      shared_.has_log_ended = !read_stretch();
    } catch (const Stopped&) {
      shared_.has_log_ended = true;
    } catch (...) {
      shared_.has_log_ended = true;
      failure_ = std::current_exception();
    }
    return true;
  }

  // False if no other is to follow.
  bool read_stretch() {
    Capture& capture = shared_.log.capture();
    for (std::uint64_t bytes = 0; bytes < kStretchBytes && count_ < kStretchTransactions;) {
      // Only with nothing left to write, here or elsewhere, is there time to wait for more.
      const LogReader::Step step = shared_.log.next(count_ == 0 && has_turn_ ? 200ms : 0ms);
      if (step == LogReader::Step::kEnd) return false;
      if (step == LogReader::Step::kPause) {
        if (count_ > 0) break;
        if (!await_turn() || (shared_.printing.is_abandoned() && !call_off())) return false;
        continue;
      }
      if (const auto& gtid = capture.cursor().transaction().gtid; selection_.takes_transaction(gtid)) {
        Taken& taken = count_ < taken_.size() ? taken_[count_] : taken_.emplace_back();
        taken.transaction = capture.transaction();
        taken.gtid = gtid;
        std::swap(taken.raw, capture.raw());
        bytes += taken.raw.records.size();
        ++count_;
      }
      capture.settle();
    }
    return true;
  }

  // False if the others are called off. Else this has the turn.
  bool finish_stretch() noexcept {
    try {
      if (!print_stretch()) return false;
    } catch (...) {
      // It lies before any failure to read.
      failure_ = std::current_exception();
    }
    if (!write()) return false;
    shared_.failure = failure_;
    return !failure_ || call_off();
  }

  bool print_stretch() {
    for (std::size_t i = 0; i < count_; ++i) {
      current_ = &taken_[i];
      for (auto changes = decoder_.start(current_->raw, current_->transaction);; changes = decoder_.next_batch()) {
        for (const Change& change : changes) {
          writer_.append(change);
          if (writer_.text().size() >= kMostHeldBytes && !write()) return false;
        }
        if (!decoder_.has_more()) break;
      }
      current_->raw.records.clear();
    }
    const auto add_memory = [](std::size_t sum, const Taken& taken) { return sum + taken.raw.records.memory_bytes(); };
    if (std::accumulate(taken_.begin(), taken_.end(), std::size_t{0}, add_memory) > kMostKeptBytes) taken_.clear();
    return true;
  }

  bool write() noexcept {
    if (!await_turn()) return false;
    try {
      for (auto& [topic, message] : std::exchange(notes_, {})) {
        if (shared_.warnings.is_new(std::move(topic))) shared_.warnings.warn(message);
      }
      if (!shared_.printing.write(writer_.text())) return call_off();
      writer_.clear();
      return true;
    } catch (...) {
      shared_.failure = std::current_exception();
      return call_off();
    }
  }

  bool await_turn() { return has_turn_ = shared_.turns.await(ticket_); }

  // Gives false, for the caller to return.
  bool call_off() {
    shared_.turns.call_off();
    return false;
  }

  Shared& shared_;
  // Warnings wait for the turn, each with its topic, as another thread may have met the same earlier in the log.
  std::vector<std::pair<std::string, std::string>> notes_;
  Warnings warnings_;
  MessageWriter writer_;
  Selection selection_;
  TransactionDecoder decoder_;

  std::uint64_t ticket_ = 0;
  bool has_turn_ = false;
  // The first `count_` are the stretch. The others keep their memory for later ones.
  std::vector<Taken> taken_;
  std::size_t count_ = 0;
  Taken* current_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace

bool print_in_parallel(LogReader& log, const ParallelPrinting& printing) {
  Shared shared(log, printing);
  std::deque<Worker> workers;
  while (workers.size() < printing.threads) workers.emplace_back(shared);
  {
    std::vector<std::jthread> others;
    try {
      for (std::size_t i = 1; i < workers.size(); ++i) others.emplace_back(&Worker::run, &workers[i]);
    } catch (const std::system_error& error) {
      printing.on_warning(fmt::format("only {} threads could be started: {}", others.size() + 1, error.what()));
    }
    workers.front().run();
  }
  if (shared.failure) std::rethrow_exception(shared.failure);
  return !shared.turns.is_called_off();
}

}  // namespace rowtap
