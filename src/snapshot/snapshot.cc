#include "rowtap/snapshot.h"

#include "snapshot/announcer.h"
#include "snapshot/chunk_decoder.h"
#include "snapshot/read_ahead.h"

namespace rowtap {

class Snapshot::Impl {
 public:
  Impl(ServerAddress server, SnapshotOptions options)
      : server_(std::move(server)),
        options_(std::move(options)),
        warnings_(options_.on_warning),
        announcer_(options_.copy.listeners, warnings_),
        decoder_(warnings_) {}

  std::span<const Change> read(std::chrono::milliseconds wait) {
    if (ended_) return {};
    try {
      stop_.throw_if_raised();
      if (!reader_) reader_.emplace(server_, options_, stop_);
      return read_rows(wait);
    } catch (const Stopped&) {
      end();
      return {};
    } catch (...) {
      end();
      throw;
    }
  }

  [[nodiscard]] bool ended() const noexcept { return ended_; }
  [[nodiscard]] bool is_complete() const noexcept { return is_complete_; }
  void stop() noexcept { stop_.raise(); }

 private:
  // Few enough to be used while they are still in the cache.
  static constexpr std::size_t kBatchRows = 512;

  std::span<const Change> read_rows(std::chrono::milliseconds wait) {
    std::span<const Change> rows = decoder_.next(kBatchRows);
    if (rows.empty()) {
      if (std::optional<ReadAhead::Item> item = reader_->take(wait)) take(std::move(*item));
      rows = decoder_.next(kBatchRows);
    }
    row_count_ += rows.size();
    announcer_.rows(rows);
    return rows;
  }

  void take(ReadAhead::Item item) {
    using enum ReadAhead::Item::Kind;
    switch (item.kind) {
      case kWarning:
        return warnings_.warn(item.warning);
      case kTableStart:
        row_count_ = 0;
        return announcer_.table_start(item.chunk.plan->table, item.start);
      case kRows:
        chunk_ = std::move(item.chunk);
        return decoder_.start(chunk_);
      case kTableComplete:
        return announcer_.table_complete(item.chunk.plan->table, row_count_);
      case kEnd:
        is_complete_ = true;
        return end();
      case kFailure:
        std::rethrow_exception(item.failure);
    }
  }

  void end() noexcept {
    ended_ = true;
    reader_.reset();
  }

  ServerAddress server_;
  SnapshotOptions options_;
  Warnings warnings_;
  Announcer announcer_;
  StopSignal stop_;
  std::optional<ReadAhead> reader_;
  Chunk chunk_;
  ChunkDecoder decoder_;
  std::uint64_t row_count_ = 0;
  bool ended_ = false;
  bool is_complete_ = false;
};

Snapshot Snapshot::from_server(ServerAddress server, SnapshotOptions options) {
  return Snapshot(std::make_unique<Impl>(std::move(server), std::move(options)));
}

Snapshot::Snapshot(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
Snapshot::Snapshot(Snapshot&& other) noexcept = default;
Snapshot& Snapshot::operator=(Snapshot&& other) noexcept = default;
Snapshot::~Snapshot() = default;

std::span<const Change> Snapshot::read(std::chrono::milliseconds wait) { return impl_->read(wait); }

bool Snapshot::ended() const noexcept { return impl_->ended(); }

bool Snapshot::is_complete() const noexcept { return impl_->is_complete(); }

void Snapshot::stop() noexcept { impl_->stop(); }

}  // namespace rowtap
