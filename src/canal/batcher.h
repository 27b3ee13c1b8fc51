#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "canal/destination.h"
#include "canal/entry_writer.h"
#include "pipe/delivery.h"

namespace rowtap::canal {

// Turns a pipe's changes from one checkpoint on into batches of entries. A batch ends only where a checkpoint can: not
// inside a snapshot's chunk, nor between a transaction's begin or end and the rows next to it.
class Batcher {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Outcome : std::uint8_t {
    kFull,
    kAtHead,
    kOutOfTime,
    kUndecided,  // The subscription can't tell whether it wants the next change; see problem().
  };

  // `context` must outlive it.
  Batcher(PipeContext& context, PipeReader::Options options, NameFilter subscription);

  // Adds to the batch until it has the size that a get asked for. With a size of zero it only passes over changes that
  // the pipe does not allow. Throws PipeStop, Error and Stopped, after which take() still works.
  Outcome gather(std::uint64_t size, Clock::time_point until);
  [[nodiscard]] bool empty() const noexcept { return writer_.count() == 0 && !writer_.is_open(); }
  // Whether take() would give a checkpoint that is new, and one to start from.
  [[nodiscard]] bool has_moved() const noexcept { return reader_.moves() != taken_moves_ && may_end_batch(); }
  Batch take(Buffer& entries);

  [[nodiscard]] PipeReader& reader() noexcept { return reader_; }
  [[nodiscard]] const std::string& problem() const noexcept { return problem_; }

 private:
  struct Verdict {
    bool is_allowed = false;
    // Nothing if it can't tell.
    std::optional<bool> is_subscribed;
  };

  [[nodiscard]] bool may_end_batch() const noexcept { return serial_ == 0 || is_entered_; }
  [[nodiscard]] bool is_full(std::uint64_t size) const noexcept;
  [[nodiscard]] bool is_isolated(const Change& change) const;
  Verdict judge(const Change& change);
  Verdict judge_names(const Change& change);
  const Change& reshape(const Change& change);
  [[noreturn]] void stop_at(const Change& change, std::string_view problem) const;
  void enter(const Change& change);
  void start_entry(const Change& change, const Change& shown);
  void advance(const Change& change);
  [[nodiscard]] bool was_begun(const Change& change) const;

  PipeContext* context_;
  const Destination* destination_;
  NameFilter subscription_;
  // As in the checkpoint that it started from.
  std::map<std::string, std::uint64_t> begun_;
  PipeReader reader_;
  EntryWriter writer_;
  // By the table's serial.
  std::unordered_map<std::uint64_t, Verdict> verdicts_;
  std::string problem_;

  Tally tally_;
  bool holds_isolated_ddl_ = false;
  std::uint64_t taken_moves_ = 0;

  // Of the transaction or chunk of which a part has been passed; else zero.
  std::uint64_t serial_ = 0;
  // The client has entries of it.
  bool is_entered_ = false;
  bool owes_end_ = false;
};

}  // namespace rowtap::canal
