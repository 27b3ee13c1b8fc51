#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sink/redis/resp.h"

// A pipe's checkpoint in Redis: a hash whose fields docs/redis.md lists.
namespace rowtap::redis {

// Followed by a pipe's name, this is the default key.
inline constexpr std::string_view kCheckpointPrefix = "rowtap:checkpoint:";
// Followed by a KeyFamily's JSON, these are notes: it has been written; it is being deleted.
inline constexpr std::string_view kWrittenPrefix = "keys:";
inline constexpr std::string_view kDuePrefix = "sweep:";

// More fields of that hash, whose names say it all.
using Notes = std::set<std::string>;

struct Checkpoint {
  std::optional<std::string> position;
  // How many batches it has seen.
  std::uint64_t batch = 0;
  // On a Cluster: the keys of its copies.
  std::vector<std::string> copies;
  Notes notes;
};

// What the keys of a checkpoint's copies start with; a hash tag and its closing brace follow.
std::string copy_stem(std::string key);
// Whether `key` is that checkpoint or a copy of it.
bool is_checkpoint(std::string_view key, const std::string& checkpoint_key);
// The same for those at default keys and at these others.
bool is_any_checkpoint(std::string_view key, const std::vector<std::string>& others);
// The field that records a copy.
std::string copy_field(std::string_view key);

// A name that no other writer has had. The epoch is not enough, since it starts again in an emptied Redis.
std::string new_writer();

// Creates the hash if need be, raises its epoch and gives it a new writer. KEYS: the hash. ARGV: the writer.
std::string_view claim_script() noexcept;
// Reads what that returned. Throws ErrorKind::kSink for a key that is no checkpoint, and kState for a newer one.
Checkpoint read_claim(const Reply& reply, std::string_view key);

// A script that runs commands if the checkpoint is as expected, each key has the type given for it, and the user may
// run them all. Otherwise it does nothing.
class GuardedCall {
 public:
  void require_type(std::string_view key, std::string_view type);
  // A command that must be allowed but is not run.
  void require_permission(Command command);
  void add(Command head, const Words& more = {});
  void add_all(const GuardedCall& other);
  void clear();
  [[nodiscard]] std::size_t bytes() const noexcept { return keys_.bytes() + commands_.bytes(); }

  // Appends the EVAL.
  void append_to(Buffer& out, std::string_view key, std::string_view writer, std::uint64_t batch) const;

  struct WrongType {
    // Counts the calls of require_type().
    std::size_t index = 0;
    std::string key;
    std::string wanted;
    std::string found;
  };
  // Reads its reply, which is no error. Throws ErrorKind::kConnection for another checkpoint, and kAccess.
  static std::optional<WrongType> read_outcome(const Reply& reply, std::string_view server, std::string_view key);

 private:
  Words keys_;
  std::string types_;
  Words probes_;
  Words commands_;
  mutable Words scratch_;
};

}  // namespace rowtap::redis
