#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/time_text.h"
#include "capture/transaction_decoder.h"
#include "rowtap/stream.h"
#include "snapshot/merger.h"
#include "source/capture.h"

namespace rowtap {

class ChangeStream::Impl {
 public:
  explicit Impl(StreamOptions options) : capture_(std::move(options)), decoder_(capture_.context().warnings) {}

  StreamContext& context() noexcept { return capture_.context(); }
  void set_origin(std::unique_ptr<Origin> origin) noexcept { capture_.set_origin(std::move(origin)); }
  [[nodiscard]] bool ended() const noexcept { return ended_ && !decoder_.has_more(); }

  [[nodiscard]] bool is_copying() const noexcept { return merger_ && !merger_->done(); }

  void add_snapshot(ServerAddress server, bool ends_stream) {
    const StreamOptions& options = context().options;
    merger_.emplace(SnapshotMerger::Options{.address = std::move(server),
                                            .filter = options.filter,
                                            .copy = *options.snapshot,
                                            .retry_for = options.retry_for,
                                            .on_warning = options.on_warning,
                                            .on_notice = options.on_notice},
                    context().stop);
    merger_->request({.where = options.snapshot->where});
    ends_with_copy_ = ends_stream;
  }

  std::span<const Change> read(std::chrono::milliseconds wait) {
    if (ended()) return {};
    try {
      if (decoder_.has_more()) return observed(decoder_.next_batch());
      if (!capture_.is_open()) capture_.open();
      return is_copying() ? read_while_copying(wait) : read_transaction(wait);
    } catch (const Stopped&) {
      ended_ = true;
      return {};
    } catch (...) {
      ended_ = true;
      decoder_.drop();
      throw;
    }
  }

  [[nodiscard]] std::string position() const {
    if (!capture_.is_open() || is_copying()) return {};
    if (const Window& window = capture_.origin().window(); !window.has_opened()) {
      // The time may have been given as `10m ago`.
      const auto* time = std::get_if<AtTime>(&window.from());
      return time != nullptr ? time_text(time->micros) : capture_.context().options.from;
    }
    const LogCursor& cursor = capture_.cursor();
    // A transaction is settled when its first changes go out.
    const bool steps_back = decoder_.has_more();
    if (cursor.history().is_located_by_gtids() && capture_.origin().starts_by_gtid()) {
      const GtidSet gtids = steps_back ? cursor.history().gtids_before_last() : cursor.gtids();
      if (!gtids.empty()) return gtids_text(gtids);
    }
    const bool is_open = steps_back || cursor.in_transaction() || cursor.ends_transaction();
    const Position& position = is_open ? cursor.transaction().start : cursor.position();
    return position.file.empty() ? std::string() : position.to_string();
  }

 private:
  // How much of the log one read passes over before it lets the caller flush what it holds.
  static constexpr std::size_t kMostBytesPerRead = std::size_t{4} << 20;

  std::span<const Change> observed(std::span<const Change> changes) {
    if (merger_) merger_->observe(changes);
    return changes;
  }

  std::span<const Change> read_while_copying(std::chrono::milliseconds wait) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    std::chrono::milliseconds left = wait;
    do {
      context().stop.throw_if_raised();
      const SnapshotStep step = merger_->poll(capture_.place());
      if (step.kind == SnapshotStep::Kind::kRows) return step.rows;
      if (merger_->done()) {
        ended_ = ends_with_copy_;
        break;
      }
      if (const auto changes = read_transaction(std::min(step.wait, left)); !changes.empty()) return observed(changes);
      left = wait - std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
    } while (left.count() > 0 && !ended_);
    return {};
  }

  std::span<const Change> read_transaction(std::chrono::milliseconds wait) {
    capture_.origin().tend();
    for (std::size_t bytes = 0; bytes < kMostBytesPerRead; bytes += capture_.cursor().event().body.size() + 64) {
      const Capture::Step step = capture_.next(wait);
      if (step == Capture::Step::kEvent) continue;
      if (step != Capture::Step::kTransaction) {
        ended_ = step == Capture::Step::kEnd;
        break;
      }
      std::span<const Change> changes;
      if (capture_.has_changes()) changes = decoder_.start(capture_.raw(), capture_.transaction());
      capture_.settle();
      // A chunk may be waiting for this very transaction.
      if (!changes.empty() || is_copying()) return changes;
    }
    return {};
  }

  Capture capture_;
  TransactionDecoder decoder_;
  std::optional<SnapshotMerger> merger_;
  bool ends_with_copy_ = false;
  bool ended_ = false;
};

std::chrono::milliseconds duration_from_text(const std::string& text) { return parse_duration(text); }

ChangeStream ChangeStream::from_server(ServerAddress server, StreamOptions options) {
  const bool ends_with_copy = options.snapshot && options.until == "end";
  if (ends_with_copy) options.until.clear();
  if (options.snapshot && (!options.until.empty() || !(options.from.empty() || options.from == "now"))) {
    fail(ErrorKind::kUsage,
         "--snapshot copies the tables as they are now, so it takes no --from, and no --until but end");
  }
  auto impl = std::make_unique<Impl>(std::move(options));
  if (impl->context().options.snapshot) impl->add_snapshot(server, ends_with_copy);
  impl->set_origin(make_server_origin(std::move(server), impl->context()));
  return ChangeStream(std::move(impl));
}

ChangeStream ChangeStream::from_files(const std::vector<std::string>& paths, StreamOptions options,
                                      std::optional<ServerAddress> server) {
  if (options.snapshot) fail(ErrorKind::kUsage, "a snapshot is merged with a server's stream, not with files");
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->set_origin(make_file_origin(paths, std::move(server), impl->context()));
  return ChangeStream(std::move(impl));
}

ChangeStream::ChangeStream(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
ChangeStream::ChangeStream(ChangeStream&& other) noexcept = default;
ChangeStream& ChangeStream::operator=(ChangeStream&& other) noexcept = default;
ChangeStream::~ChangeStream() = default;

std::span<const Change> ChangeStream::read(std::chrono::milliseconds wait) { return impl_->read(wait); }

bool ChangeStream::ended() const noexcept { return impl_->ended(); }

void ChangeStream::stop() noexcept { impl_->context().stop.raise(); }

std::string ChangeStream::position() const { return impl_->position(); }

bool ChangeStream::is_copying() const noexcept { return impl_->is_copying(); }

}  // namespace rowtap
