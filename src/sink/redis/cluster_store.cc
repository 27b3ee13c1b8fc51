#include "sink/redis/cluster_store.h"

#include <algorithm>

#include "base/fail.h"
#include "sink/redis/commands.h"
#include "sink/redis/verify_hold.h"

namespace rowtap::redis {
namespace {

class ClusterStore final : public Store {
 public:
  ClusterStore(ClusterRouter router, std::string key) : router_(std::move(router)), keys_{std::move(key)} {}

  Checkpoint claim() override {
    std::vector<Checkpoint> copies{claim(keys_.front())};
    keys_.insert(keys_.end(), copies.front().copies.begin(), copies.front().copies.end());
    for (const std::string& key : std::span(keys_).subspan(1)) copies.push_back(claim(key));

    state_ = std::ranges::min(copies, {},
                              [](const Checkpoint& copy) { return std::pair(copy.position.has_value(), copy.batch); });
    for (Checkpoint& copy : copies) state_.notes.merge(copy.notes);
    for (std::size_t i = 0; i < keys_.size(); ++i) level(keys_[i], copies[i].batch);
    cover_masters();
    return state_;
  }

  [[nodiscard]] std::size_t most_in_flight() const noexcept override { return 1; }

  void add(const Write& write, std::size_t change_index) override {
    while (origins_.empty() && !begin_batch(router_, keys_.front(), writer_, state_.batch + 1)) verify();
    commands_.spell(write);
    for (std::size_t i = 0; i < commands_.size(); ++i) {
      append_command(router_.add(write.entry.key.text()), commands_[i]);
      origins_.push_back({write.rule, change_index});
    }
  }

  [[nodiscard]] std::size_t batch_bytes() const noexcept override { return router_.bytes(); }

  void send(std::string_view position, const Notes& notes) override {
    std::optional<Refusal> refusal;
    router_.run([&](std::size_t number, const Reply& reply, const Connection& node) {
      if (!reply.is_error()) return;
      if (reply.text.find("WRONGTYPE") == std::string::npos) node.reject(reply);
      const Origin& origin = origins_[number];
      if (refusal && refusal->index <= origin.change_index) return;
      refusal = wrong_type(router_.key_of(number), origin.rule->type_name(), {}, origin.change_index);
    });
    if (refusal) throw Refusal(*refusal);
    origins_.clear();

    cover_masters();
    state_.position = position;
    state_.notes.insert(notes.begin(), notes.end());
    run_on_copies(call_that_stores(state_.batch + 1, notes));
    ++state_.batch;
    ++finished_;
  }

  void finish() override {}
  [[nodiscard]] std::uint64_t finished() const noexcept override { return finished_; }

  void verify() override {
    run_on_copies([](GuardedCall&, std::string_view) {});
  }

  std::vector<Connection*> masters() override { return router_.all_masters(); }

  void unlink(const std::vector<std::string>& keys) override {
    verify();
    for (const std::string& key : keys) append_command(router_.add(key), {"UNLINK", key});
    router_.run([](std::size_t, const Reply& reply, const Connection& node) {
      if (reply.is_error()) node.reject(reply);
    });
  }

  void erase_notes(const Notes& notes) override {
    run_on_copies(call_that_erases(notes));
    for (const std::string& note : notes) state_.notes.erase(note);
  }

  [[nodiscard]] bool moves_keys() const noexcept override { return true; }

 private:
  struct Origin {
    const Rule* rule;
    std::size_t change_index;
  };
  // Adds the commands for the copy at a key.
  using Compose = std::function<void(GuardedCall&, std::string_view)>;

  Checkpoint claim(const std::string& key) {
    Checkpoint checkpoint;
    append_command(router_.add(key), {"EVAL", claim_script(), "1", key, writer_});
    router_.run([&](std::size_t, const Reply& reply, const Connection& node) {
      if (reply.is_error()) node.reject(reply);
      checkpoint = read_claim(reply, key);
    });
    return checkpoint;
  }

  // The notes must outlive it.
  Compose call_that_stores(std::uint64_t batch, const Notes& notes) const {
    return [this, batch, &notes](GuardedCall& call, std::string_view key) {
      for (const std::string& note : notes) call.add({"HSET", key, note, ""});
      call.add({"HSET", key, "batch", std::to_string(batch)});
      state_.position ? call.add({"HSET", key, "position", *state_.position}) : call.add({"HDEL", key, "position"});
    };
  }

  static Compose call_that_erases(const Notes& notes) {
    return [&notes](GuardedCall& call, std::string_view key) {
      for (const std::string& note : notes) call.add({"HDEL", key, note});
    };
  }

  // Takes over a copy that the checkpoint does not list. If that was lost, the copy's notes are all that is left.
  // Otherwise they are stale, and one of a sweep would delete rows written since.
  void adopt(const std::string& key) {
    Checkpoint found = claim(key);
    if (state_.position) {
      run_on({&key, 1}, found.batch, call_that_erases(found.notes));
    } else {
      state_.notes.merge(found.notes);
    }
    level(key, found.batch);
  }

  // Makes a copy that was just claimed equal to the state.
  void level(const std::string& key, std::uint64_t its_batch) {
    run_on({&key, 1}, its_batch, call_that_stores(state_.batch, state_.notes));
  }

  void cover_masters() {
    for (const std::size_t master : std::vector(router_.owners())) {
      const auto lies_there = [&](const std::string& key) { return router_.owner_of(slot_of(key)) == master; };
      if (std::ranges::any_of(keys_, lies_there)) continue;
      // The tags up to here reach every slot.
      constexpr unsigned kTags = 110'000;
      const std::string stem = copy_stem(keys_.front());
      for (unsigned tag = 0; tag < kTags; ++tag) {
        std::string key = fmt::format("{}{}}}", stem, tag);
        if (!lies_there(key)) continue;
        adopt(key);
        run_on({keys_.data(), 1}, state_.batch, [&](GuardedCall& call, std::string_view main) {
          call.add({"HSET", main, copy_field(key), ""});
        });
        keys_.push_back(std::move(key));
        break;
      }
    }
  }

  void run_on_copies(const Compose& compose) { run_on(keys_, state_.batch, compose); }

  void run_on(std::span<const std::string> keys, std::uint64_t batch, const Compose& compose) {
    for (const std::string& key : keys) {
      GuardedCall call;
      compose(call, key);
      call.append_to(router_.add(key), key, writer_, batch);
    }
    router_.run([&](std::size_t number, const Reply& reply, const Connection& node) {
      if (reply.is_error()) node.reject(reply);
      GuardedCall::read_outcome(reply, node.name(), keys[number]);
    });
  }

  ClusterRouter router_;
  // The checkpoint's key, then those of its copies.
  std::vector<std::string> keys_;
  std::string writer_ = new_writer();
  Checkpoint state_;
  std::uint64_t finished_ = 0;
  Commands commands_{Commands::HashWay::kScript};
  // Of each command in the router.
  std::vector<Origin> origins_;
};

}  // namespace

std::unique_ptr<Store> make_cluster_store(ClusterRouter router, std::string checkpoint_key) {
  return std::make_unique<ClusterStore>(std::move(router), std::move(checkpoint_key));
}

}  // namespace rowtap::redis
