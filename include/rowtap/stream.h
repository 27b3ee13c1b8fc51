#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rowtap/change.h"
#include "rowtap/filter.h"
#include "rowtap/server_address.h"
#include "rowtap/snapshot_options.h"

namespace rowtap {

// What to do with rows of a table whose columns at that time are unknown.
enum class UnknownSchema { kStop, kPositional };
// What to do with DML that is logged as a statement.
enum class Statements { kStop, kEmit };

struct StreamOptions {
  TableFilter filter;
  // `now`, `earliest`, FILE:OFFSET, a GTID set or a time (docs/positions.md). Empty: now, or the first file's start.
  std::string from;
  // `end`, FILE:OFFSET, a GTID set or a time. Empty: never, or the last file's end.
  std::string until;
  // The path of mysqldump's output with the tables as they were at `from`.
  std::string schema_dump;
  UnknownSchema unknown_schema = UnknownSchema::kStop;
  Statements statements = Statements::kStop;
  // Gives row changes their original statement, if it is logged.
  bool with_sql = false;

  // The id under which the stream is a replica; zero picks one at random.
  std::uint32_t server_id = 0;
  // How long to try to reconnect. Nothing: for ever, though the first connection gets one try.
  std::optional<std::chrono::milliseconds> retry_for;

  // Called from inside read(), with one line of text.
  std::function<void(const std::string&)> on_warning;
  std::function<void(const std::string&)> on_notice;

  // Copies the rows that the tables already hold, as Operation::kRead between the transactions (docs/snapshots.md).
  // It needs a server and no `from`. `until` may only be `end`, which then means the end of the copy.
  std::optional<CopyOptions> snapshot;
};

// Reads a duration as people type it: `500ms`, `30s`, `1h30m`. Throws ErrorKind::kUsage.
std::chrono::milliseconds duration_from_text(const std::string& text);

// The committed changes of a binlog, in commit order. For one thread at a time, but for stop().
class ChangeStream {
 public:
  // Follows a server as a replica. It connects in the first read(). Throws ErrorKind::kUsage.
  static ChangeStream from_server(ServerAddress server, StreamOptions options = {});
  // Reads binlog or relay log files, plain or packed; a path may also be a directory, an index file, or "-" for
  // standard input. Tables that the files don't define are looked up on `server`. Throws ErrorKind::kUsage or kIo.
  static ChangeStream from_files(const std::vector<std::string>& paths, StreamOptions options = {},
                                 std::optional<ServerAddress> server = {});

  ChangeStream(ChangeStream&& other) noexcept;
  ChangeStream& operator=(ChangeStream&& other) noexcept;
  ~ChangeStream();

  // Returns the next changes, all of one transaction or all reads of one table; they last until the next call. It
  // returns none if nothing came within about `wait`, now and then while it passes over unwanted events, and at the
  // end.
  //
  // Throws Error, but never between the first and the last change of a transaction unless a temporary file fails.
  // The stream has then ended.
  std::span<const Change> read(std::chrono::milliseconds wait = std::chrono::seconds(1));
  [[nodiscard]] bool ended() const noexcept;

  // Ends the stream behind the transaction that is being delivered. For any thread, and for signal handlers.
  void stop() noexcept;

  // A value for StreamOptions::from that goes on behind the last transaction delivered whole; empty until it has
  // opened, and while is_copying().
  [[nodiscard]] std::string position() const;
  // Whether StreamOptions::snapshot has rows left to deliver, also once the stream has ended.
  [[nodiscard]] bool is_copying() const noexcept;

 private:
  class Impl;
  explicit ChangeStream(std::unique_ptr<Impl> impl) noexcept;

  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap
