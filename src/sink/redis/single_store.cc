#include "sink/redis/single_store.h"

#include "base/fail.h"
#include "base/words.h"
#include "sink/redis/batch.h"

namespace rowtap::redis {
namespace {

class SingleStore final : public Store {
 public:
  SingleStore(std::unique_ptr<Connection> master, std::unique_ptr<Sentinels> sentinels, std::string key)
      : master_(std::move(master)), sentinels_(std::move(sentinels)), key_(std::move(key)) {}

  Checkpoint claim() override {
    Checkpoint checkpoint = read_claim(master_->call({"EVAL", claim_script(), "1", key_, writer_}), key_);
    last_batch_ = checkpoint.batch;
    return checkpoint;
  }

  [[nodiscard]] std::size_t most_in_flight() const noexcept override { return 2; }
  void add(const Write& write, std::size_t change_index) override { batch_.add(write, change_index); }
  [[nodiscard]] std::size_t batch_bytes() const noexcept override { return batch_.bytes(); }

  // All but the EXEC goes out at once, so Redis has work while the trial's answer comes back. From the trial on, WATCH
  // voids the transaction if the checkpoint changes.
  void send(std::string_view position, const Notes& notes) override {
    batch_.close();
    GuardedCall& commit = batch_.commit().call;
    for (const std::string& note : notes) commit.add({"HSET", key_, note, ""});
    commit.add({"HSET", key_, "batch", std::to_string(last_batch_ + 1), "position", position});

    Buffer& out = master_->outgoing();
    append_command(out, {"WATCH", key_});
    batch_.trial().call.append_to(out, key_, writer_, last_batch_);
    append_command(out, {"MULTI"});
    master_->send(batch_.plain());
    commit.append_to(out, key_, writer_, last_batch_);
    master_->flush();

    finish();
    if (sentinels_) sentinels_->require_master(master_->endpoint());
    master_->read_success();
    check(master_->read_success(), batch_.trial().changes);
    master_->read_success();
    append_command(out, {"EXEC"});
    master_->flush();

    ++last_batch_;
    queued_ = batch_.plain_count() + 1;
    sent_changes_.swap(batch_.commit().changes);
    batch_.clear();
  }

  void finish() override {
    if (queued_ == 0) return;
    for (; queued_ > 0; --queued_) master_->read_success();
    const Reply results = master_->read_success();
    if (results.items.empty()) return check(results, {});
    if (results.items.back().is_error()) master_->reject(results.items.back());
    check(results.items.back(), sent_changes_);
    for (const Reply& result : results.items) {
      // The commit has found the right type, so a later write of the batch has replaced that key.
      if (!result.is_error() || result.is_error("WRONGTYPE")) continue;
      fail(ErrorKind::kSink, "{} failed a command of a batch that it had accepted: {}; mend that, and rewind the pipe",
           master_->name(), printable(result.text));
    }
    ++finished_;
  }

  [[nodiscard]] std::uint64_t finished() const noexcept override { return finished_; }

  void verify() override {
    if (sentinels_) sentinels_->require_master(master_->endpoint());
    run({});
  }

  std::vector<Connection*> masters() override { return {master_.get()}; }

  void unlink(const std::vector<std::string>& keys) override {
    GuardedCall call;
    for (const std::string& key : keys) call.add({"UNLINK", key});
    run(call);
  }

  void erase_notes(const Notes& notes) override {
    GuardedCall call;
    for (const std::string& note : notes) call.add({"HDEL", key_, note});
    run(call);
  }

  [[nodiscard]] bool moves_keys() const noexcept override { return false; }

 private:
  void run(const GuardedCall& call) {
    call.append_to(master_->outgoing(), key_, writer_, last_batch_);
    check(master_->read_success(), {});
  }

  void check(const Reply& outcome, const std::vector<std::size_t>& changes) const {
    const auto wrong = GuardedCall::read_outcome(outcome, master_->name(), key_);
    if (!wrong) return;
    if (wrong->index >= changes.size()) fail(ErrorKind::kConnection, "{}: its answer makes no sense", master_->name());
    throw wrong_type(wrong->key, wrong->wanted, wrong->found, changes[wrong->index]);
  }

  std::unique_ptr<Connection> master_;
  std::unique_ptr<Sentinels> sentinels_;
  std::string key_;
  std::string writer_ = new_writer();
  // The checkpoint's count once all that was sent has taken effect.
  std::uint64_t last_batch_ = 0;
  std::uint64_t finished_ = 0;
  Batch batch_;
  // Of the batch that is on its way.
  std::size_t queued_ = 0;
  std::vector<std::size_t> sent_changes_;
};

}  // namespace

std::unique_ptr<Store> make_single_store(std::unique_ptr<Connection> master, std::unique_ptr<Sentinels> sentinels,
                                         std::string checkpoint_key) {
  return std::make_unique<SingleStore>(std::move(master), std::move(sentinels), std::move(checkpoint_key));
}

}  // namespace rowtap::redis
