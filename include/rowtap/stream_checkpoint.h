#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rowtap {

// How far a BinlogClient has got, with all that it takes to go on from there in another process: the place in the log,
// proof of the history that led to it, and the tables' definitions at that place. It holds no row value, unless a
// snapshot is under way, and no password. Immutable and cheap to copy, so any thread may use it.
class StreamCheckpoint {
 public:
  // Reads what to_string() gave, in this or an earlier version of rowtap. Throws ErrorKind::kCorrupt, or kState if it
  // is from a newer one.
  static StreamCheckpoint parse(std::string_view text);

  // One line of ASCII without blanks or quotes, to be stored as it is. Its size grows with the number of tables.
  [[nodiscard]] std::string to_string() const;
  // For people, and for StreamOptions::from: the GTID set or FILE:OFFSET behind the last whole transaction.
  [[nodiscard]] std::string position() const;

  struct State;

 private:
  friend class CheckpointKeeper;
  explicit StreamCheckpoint(std::shared_ptr<const State> state) noexcept;

  std::shared_ptr<const State> state_;
};

}  // namespace rowtap
