#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "rowtap/client.h"
#include "stream/change_flow.h"

namespace rowtap {
namespace {

template <typename Argument>
class Listeners {
 public:
  void add(std::function<void(const Argument&)> listener) {
    if (listener) listeners_.push_back(std::move(listener));
  }
  [[nodiscard]] bool empty() const noexcept { return listeners_.empty(); }
  void tell(const Argument& argument) const {
    for (const auto& listener : listeners_) listener(argument);
  }

 private:
  std::vector<std::function<void(const Argument&)>> listeners_;
};

}  // namespace

class BinlogClient::Impl {
 public:
  Impl(StreamOptions options, bool reads_files, const std::optional<StreamCheckpoint>& checkpoint)
      : flow(std::move(options)), keeper_(&flow.keep_checkpoints(reads_files, checkpoint)) {}

  [[nodiscard]] bool ended() const noexcept { return has_failed_ || (flow.ended() && pending_.empty()); }

  const Change* next(std::chrono::milliseconds wait) {
    if (has_failed_) return nullptr;
    if (!pending_.empty()) finish_change();
    if (pending_.empty() && !flow.ended()) refill(wait);
    return pending_.empty() ? nullptr : pending_.data();
  }

  bool run() {
    try {
      while (!ended()) {
        if (pending_.empty() && !refill_or_tell()) return false;
        if (keeper_->has_started() && !std::exchange(has_told_start_, true)) starts.tell(*checkpoint());
        while (!pending_.empty()) {
          (pending_.front().operation == Operation::kDdl ? ddl : changes).tell(pending_.front());
          finish_change();
        }
        if (std::exchange(has_moved_, false)) positions.tell(*checkpoint());
      }
    } catch (...) {
      has_failed_ = true;
      throw;
    }
    return !has_failed_;
  }

  [[nodiscard]] std::optional<StreamCheckpoint> checkpoint() const {
    return next_seq_ ? keeper_->checkpoint_before(*next_seq_) : keeper_->checkpoint();
  }

  [[nodiscard]] StreamCheckpoint checkpoint_after_change() const {
    if (pending_.empty()) fail(ErrorKind::kUsage, "there is no change at hand; use checkpoint()");
    if (pending_.size() == 1 && !flow.has_more()) return keeper_->checkpoint_behind_all();
    // A chunk of a snapshot counts only as a whole.
    return next_seq_ ? keeper_->checkpoint_before(pending_.front().seq + 1) : *keeper_->checkpoint();
  }

  ChangeFlow flow;
  Listeners<StreamCheckpoint> starts;
  Listeners<Change> changes;
  Listeners<Change> ddl;
  Listeners<StreamCheckpoint> positions;
  Listeners<Error> errors;

 private:
  void refill(std::chrono::milliseconds wait) {
    try {
      const std::span<const Change> batch = flow.read(wait);
      if (batch.empty() || batch.front().operation == Operation::kRead) {
        pending_ = batch;
      } else {
        if (!next_seq_) next_seq_ = keeper_->first_seq();
        pending_ = {std::ranges::lower_bound(batch, *next_seq_, {}, &Change::seq), batch.end()};
      }
    } catch (...) {
      has_failed_ = true;
      throw;
    }
    if (pending_.empty()) finish_batch();
  }

  bool refill_or_tell() {
    try {
      refill(std::chrono::seconds(1));
      return true;
    } catch (const Error& error) {
      if (errors.empty()) throw;
      errors.tell(error);
      return false;
    }
  }

  void finish_change() {
    if (next_seq_) next_seq_ = pending_.front().seq + 1;
    pending_ = pending_.subspan(1);
    if (pending_.empty()) finish_batch();
  }

  void finish_batch() {
    if (flow.has_more()) return;
    next_seq_.reset();
    has_moved_ = keeper_->move() || has_moved_;
  }

  CheckpointKeeper* keeper_;
  // The first is the change at hand.
  std::span<const Change> pending_;
  // The first that is not done, while a transaction is being delivered.
  std::optional<std::uint64_t> next_seq_;
  bool has_told_start_ = false;
  bool has_moved_ = false;
  bool has_failed_ = false;
};

BinlogClient BinlogClient::from_server(ServerAddress server, StreamOptions options,
                                       const std::optional<StreamCheckpoint>& checkpoint) {
  auto impl = std::make_unique<Impl>(std::move(options), false, checkpoint);
  impl->flow.use_server(std::move(server));
  return BinlogClient(std::move(impl));
}

BinlogClient BinlogClient::from_files(const std::vector<std::string>& paths, StreamOptions options,
                                      const std::optional<StreamCheckpoint>& checkpoint,
                                      std::optional<ServerAddress> server) {
  auto impl = std::make_unique<Impl>(std::move(options), true, checkpoint);
  impl->flow.use_files(paths, std::move(server));
  return BinlogClient(std::move(impl));
}

BinlogClient::BinlogClient(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
BinlogClient::BinlogClient(BinlogClient&& other) noexcept = default;
BinlogClient& BinlogClient::operator=(BinlogClient&& other) noexcept = default;
BinlogClient::~BinlogClient() = default;

const Change* BinlogClient::next(std::chrono::milliseconds wait) { return impl_->next(wait); }

bool BinlogClient::ended() const noexcept { return impl_->ended(); }

void BinlogClient::on_start(std::function<void(const StreamCheckpoint&)> listener) {
  impl_->starts.add(std::move(listener));
}

void BinlogClient::on_change(std::function<void(const Change&)> listener) { impl_->changes.add(std::move(listener)); }

void BinlogClient::on_ddl(std::function<void(const Change&)> listener) { impl_->ddl.add(std::move(listener)); }

void BinlogClient::on_position(std::function<void(const StreamCheckpoint&)> listener) {
  impl_->positions.add(std::move(listener));
}

void BinlogClient::on_error(std::function<void(const Error&)> listener) { impl_->errors.add(std::move(listener)); }

bool BinlogClient::run() { return impl_->run(); }

void BinlogClient::stop() noexcept { impl_->flow.stop(); }

std::optional<StreamCheckpoint> BinlogClient::checkpoint() const { return impl_->checkpoint(); }

StreamCheckpoint BinlogClient::checkpoint_after_change() const { return impl_->checkpoint_after_change(); }

}  // namespace rowtap
