#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "relay/expiry_watch.h"
#include "relay/health_board.h"
#include "relay/relay_writer.h"
#include "relay/source_config.h"

namespace rowtap {

// A thread that follows a server into a relay log, from the log's end, for as long as this lives. It outlasts lost
// connections and full disks. It takes every table, so that it serves any pipe. For any thread.
class Intake {
 public:
  struct Options {
    SourceConfig source;
    // For a log that has not begun, in place of source.from.
    std::optional<Place> starts_at;
    // The tables at the place where the log begins, if they are known. May be empty.
    std::function<std::optional<Catalog>(const Place&)> catalog_at;
    // See SchemaTracker::doubt_catalog().
    bool doubts_catalog = false;
    // It serves one pipe, and ends where the server no longer has the history. A source's own goes on from the
    // server's head behind a break, which no pipe passes unchecked.
    bool is_catch_up = false;
  };

  // Both references must outlive it.
  Intake(Relay& relay, HealthBoard& board, Options options);
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake();

  // Has it go on in a new segment, and with `doubts_catalog` on a new connection.
  void renew(bool doubts_catalog);

  // What has ended a catch-up.
  [[nodiscard]] std::optional<Error> failure() const;
  [[nodiscard]] std::string server_name() const;
  [[nodiscard]] std::optional<double> lag_seconds() const;
  [[nodiscard]] std::uint64_t transactions() const noexcept { return transactions_; }
  // When it last stood at the head of the server's log; zero if it has not yet.
  [[nodiscard]] std::int64_t at_head_micros() const noexcept { return at_head_micros_; }
  [[nodiscard]] std::optional<double> binlog_expiry_seconds() const { return expiry_.seconds(); }

 private:
  static constexpr std::int64_t kAtHead = 0;
  static constexpr std::int64_t kLagUnknown = -1;

  void run();
  bool survive(const Error& error);
  void follow();
  StreamOptions stream_options(bool resumes);
  Capture::Step find_start(Capture& capture);
  std::optional<Position> seed_catalog(Capture& capture, const Place& start);
  void take_in(Capture& capture, RelayWriter& writer, std::optional<Position> catalog_grows_at);

  bool is_connected(Capture& capture);
  void wait_for_room();
  void attach(Capture* capture);

  Relay* relay_;
  HealthBoard* board_;
  const Options options_;
  StopSignal stop_;

  mutable std::mutex mutex_;
  Capture* capture_ = nullptr;
  std::optional<Error> failure_;
  std::string server_name_;

  std::atomic<bool> owes_segment_ = false;
  std::atomic<bool> doubts_catalog_;
  // The commit time of the transaction in hand.
  std::atomic<std::int64_t> behind_since_micros_ = kLagUnknown;
  std::atomic<std::uint64_t> transactions_ = 0;
  std::atomic<std::int64_t> at_head_micros_ = 0;
  ExpiryWatch expiry_{options_.source.server};

  // The thread's own.
  bool is_broken_ = false;
  int failures_in_a_row_ = 0;
  Backoff backoff_;
  std::thread thread_;
};

}  // namespace rowtap
