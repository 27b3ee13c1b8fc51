#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pipe/pipe_context.h"
#include "relay/relay_reader.h"

namespace rowtap {

// A pipe's transactions from a place on. They come from the source's relay log where that has them. Elsewhere the feed
// fills a small relay log of its own from the server, until it reaches a place that the source's has.
class Feed {
 public:
  // Where a feed stands in local terms.
  struct Spot {
    RelaySpot relay;
    // Zero for the source's log, else it counts the feed's own logs.
    unsigned own_log = 0;
  };

  // The place that `from` means: as --from, or empty for where the source's log begins. Throws Stopped too.
  static Checkpoint resolve(PipeContext& context, const std::string& from);

  // With `doubts_catalog`, the server is asked about tables whose columns the source's history lacks.
  Feed(PipeContext& context, const Checkpoint& start, bool doubts_catalog);
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed();

  // Never waits. Throws an Error if the server can't go on from the place either.
  RelayReader::Step next();
  // After kTransaction.
  [[nodiscard]] RelayReader& reader() noexcept { return *reader_; }
  // After kAtHead: how long to wait for the bell.
  [[nodiscard]] std::chrono::milliseconds patience() const noexcept;

  [[nodiscard]] const Place& place() const noexcept { return reader_ ? reader_->mark().at.place : place_; }
  // In a cluster: the tables at place(), which it stores there first. Throws an Error.
  SchemaName schema();
  // Nothing while it is looking for its place.
  [[nodiscard]] std::optional<Spot> spot() const;
  // The log that it reads can't grow until pipes move on.
  [[nodiscard]] bool is_log_full() const;
  // What lies before that spot of its own log is no longer needed.
  void release(const Spot& spot);

 private:
  using Clock = std::chrono::steady_clock;
  class OwnLog;

  void seek();
  void catch_up();
  bool try_to_rejoin();
  void read(const RelayLog& log, RelayMark mark);
  void leave_gap(const RelayGap& gap);
  void drop_own_log();

  PipeContext* context_;
  const RelayLog* main_log_;
  Place place_;
  // Of place(), unless `schema_version_` is no longer the reader's.
  SchemaName schema_;
  std::optional<std::uint64_t> schema_version_;
  bool doubts_catalog_;
  // Segments of the source's log before this one are of no use.
  std::uint64_t first_segment_ = 0;
  std::unique_ptr<OwnLog> own_log_;
  unsigned own_log_count_ = 0;
  // The files of its own log are kept for a rollback.
  bool has_spent_log_ = false;
  std::unique_ptr<RelayReader> reader_;

  Clock::time_point next_search_;
  RelaySpot last_head_;
  Clock::time_point last_growth_ = Clock::now();
};

}  // namespace rowtap
