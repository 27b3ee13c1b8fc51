#pragma once

#include <chrono>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowtap/change.h"
#include "rowtap/error.h"
#include "rowtap/row.h"
#include "rowtap/stream.h"
#include "rowtap/stream_checkpoint.h"
#include "rowtap/stream_iterator.h"

namespace rowtap {

// Committed changes one at a time, by iterating or through listeners, with checkpoints to resume from
// (docs/library.md). For one thread at a time, but for stop(). It starts no thread.
class BinlogClient {
 public:
  // These are as ChangeStream's. A checkpoint from the same kind of source takes the place of `from` and `schema_dump`
  // on a server; files are read with the same options again, and must include the checkpoint's last transaction.
  static BinlogClient from_server(ServerAddress server, StreamOptions options = {},
                                  const std::optional<StreamCheckpoint>& checkpoint = {});
  static BinlogClient from_files(const std::vector<std::string>& paths, StreamOptions options = {},
                                 const std::optional<StreamCheckpoint>& checkpoint = {},
                                 std::optional<ServerAddress> server = {});

  BinlogClient(BinlogClient&& other) noexcept;
  BinlogClient& operator=(BinlogClient&& other) noexcept;
  ~BinlogClient();

  // Counts the change before as done, and returns the next, which lasts until the next call. Null if none came within
  // about `wait`, now and then in between, and at the end. Throws Error, and the stream has then ended.
  const Change* next(std::chrono::milliseconds wait = std::chrono::seconds(1));
  [[nodiscard]] bool ended() const noexcept;
  StreamIterator<BinlogClient, Change> begin() { return StreamIterator<BinlogClient, Change>(*this); }
  static std::default_sentinel_t end() noexcept { return {}; }

  // Listeners are called by run() alone, on its thread and in the order in which they were added. Their arguments last
  // for the call. They may use stop() and the checkpoints, and nothing else of the client.

  // Once, when the start is fixed and ahead of all changes.
  void on_start(std::function<void(const StreamCheckpoint&)> listener);
  // Every change but DDL: of rows, and also a TRUNCATE and Statements::kEmit's statements.
  void on_change(std::function<void(const Change&)> listener);
  void on_ddl(std::function<void(const Change&)> listener);
  // The checkpoint has moved behind a transaction, a snapshot's chunk, or a stretch of log with nothing to deliver.
  void on_position(std::function<void(const StreamCheckpoint&)> listener);
  // The stream has ended with this error. A lost connection is one only after StreamOptions::retry_for.
  void on_error(std::function<void(const Error&)> listener);

  // Feeds the listeners until the stream ends. It returns false after an error, or throws that if no listener takes
  // errors. What a listener throws ends the stream and comes out of here; the change at hand then is not done.
  bool run();

  // Ends the stream behind the transaction that is being delivered. For any thread, and for signal handlers.
  void stop() noexcept;

  // Behind the changes that are done, so a client that resumes from it gets the one at hand again. Nothing until the
  // start is fixed. It still holds when the stream has ended, also by an exception.
  [[nodiscard]] std::optional<StreamCheckpoint> checkpoint() const;
  // Behind the change at hand too, to be stored in one transaction with that change's effect. Throws ErrorKind::kUsage
  // if there is none.
  [[nodiscard]] StreamCheckpoint checkpoint_after_change() const;

 private:
  class Impl;
  explicit BinlogClient(std::unique_ptr<Impl> impl) noexcept;

  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap
