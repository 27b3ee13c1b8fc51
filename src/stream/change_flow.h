#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "capture/transaction_decoder.h"
#include "snapshot/merger.h"
#include "source/capture.h"
#include "stream/checkpoint_keeper.h"

namespace rowtap {

// A capture's transactions, decoded and merged with a snapshot. ChangeStream and BinlogClient stand on it, and its
// functions are as ChangeStream's.
class ChangeFlow {
 public:
  explicit ChangeFlow(StreamOptions options);

  // Before the source is set. The keeper lives as long as the flow.
  CheckpointKeeper& keep_checkpoints(bool reads_files, const std::optional<StreamCheckpoint>& resumed);
  void use_server(ServerAddress server);
  void use_files(const std::vector<std::string>& paths, std::optional<ServerAddress> server);

  std::span<const Change> read(std::chrono::milliseconds wait);
  // Whether the transaction that was read last has further batches.
  [[nodiscard]] bool has_more() const noexcept { return decoder_.has_more(); }
  [[nodiscard]] bool ended() const noexcept { return ended_ && !decoder_.has_more(); }
  [[nodiscard]] bool is_copying() const noexcept { return merger_ && !merger_->done(); }
  [[nodiscard]] std::string position() const;
  void stop() noexcept { capture_.context().stop.raise(); }

 private:
  void add_snapshot(ServerAddress server, bool ends_stream);
  void note_snapshot();
  std::span<const Change> observed(std::span<const Change> changes);
  std::span<const Change> read_while_copying(std::chrono::milliseconds wait);
  std::span<const Change> read_transaction(std::chrono::milliseconds wait);

  Capture capture_;
  TransactionDecoder decoder_;
  std::optional<CheckpointKeeper> keeper_;
  std::optional<SnapshotMerger> merger_;
  bool ends_with_copy_ = false;
  bool ended_ = false;
};

}  // namespace rowtap
