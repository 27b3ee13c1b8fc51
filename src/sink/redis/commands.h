#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "pipe/sink.h"
#include "sink/redis/entry.h"
#include "sink/redis/resp.h"

namespace rowtap::redis {

// The commands that carry out a write. They are views of it, and last until the next call.
class Commands {
 public:
  // What becomes of the other fields of a hash that is one row.
  enum class HashWay : std::uint8_t {
    kUnlinkFirst,  // Faster, but only for a transaction, after a check of the key's type.
    kScript,       // One command, in which the key is never missing, as a slot that is being moved requires.
  };

  explicit Commands(HashWay hash_way) noexcept : hash_way_(hash_way) {}

  void spell(const Write& write);

  [[nodiscard]] std::size_t size() const noexcept { return starts_.size(); }
  Command operator[](std::size_t index) const noexcept;

 private:
  void add(Command command);
  void add_fields(const Fields& fields);
  void spell_put(const Rule& rule, const Entry& entry);
  void spell_remove(const Rule& rule, const Entry& entry);
  void spell_remove_if_own(const Rule& rule, const Entry& entry);

  HashWay hash_way_;
  std::vector<std::string_view> words_;
  std::vector<std::size_t> starts_;
};

// For a key that holds something else than `wanted`. `found` is empty if that is not known.
Refusal wrong_type(std::string_view key, std::string_view wanted, std::string_view found, std::size_t change_index);

}  // namespace rowtap::redis
