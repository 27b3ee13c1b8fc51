#pragma once

#include <string>
#include <vector>

#include "sink/redis/checkpoint.h"
#include "sink/redis/commands.h"
#include "sink/redis/key_hashes.h"

namespace rowtap::redis {

// A batch for one Redis, in the three parts of its transaction. Redis goes on behind a command that fails in MULTI, and
// a write from a script costs it twice as much as a plain one, so:
//
// - `trial` runs before the transaction, and finds what would fail.
// - `plain` holds the writes that can be repeated without harm.
// - `commit` ends the transaction. It looks again at what could have made those fail, and only then appends to lists
//   and streams, publishes, and moves the checkpoint.
class Batch {
 public:
  struct Script {
    GuardedCall call;
    // For each key with a type, the first change that needs it.
    std::vector<std::size_t> changes;
  };

  void add(const Write& write, std::size_t change_index);
  // Completes the parts.
  void close();
  void clear();

  [[nodiscard]] std::size_t bytes() const noexcept;
  Script& trial() noexcept { return trial_; }
  Script& commit() noexcept { return commit_; }
  [[nodiscard]] std::string_view plain() const noexcept { return plain_.text(); }
  [[nodiscard]] std::size_t plain_count() const noexcept { return plain_count_; }

 private:
  void require_type(const Write& write, std::size_t change_index);
  void require_permissions(const Write& write);
  void add_plain(std::string_view key);
  void add_append(const Rule& rule, std::string_view key);
  void close_run();
  void close_pushes();

  Commands commands_{Commands::HashWay::kUnlinkFirst};
  Script trial_;
  Script commit_;
  KeyHashes typed_keys_;
  std::vector<std::pair<const Rule*, Write::Action>> permitted_;

  Buffer plain_;
  std::size_t plain_count_ = 0;
  // A run of writes whose order matters only within each: it becomes one UNLINK, one MSET, and the other commands.
  Words unlinks_;
  Words strings_;
  Buffer others_;
  KeyHashes run_keys_;

  // Values for one RPUSH.
  std::string pushed_key_;
  Words pushes_;
  // What trims a list or stream and sets its time to live, once at the end.
  GuardedCall upkeep_;
  KeyHashes kept_up_keys_;
};

}  // namespace rowtap::redis
