#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sink/redis/key_family.h"
#include "sink/redis/store.h"

namespace rowtap::redis {

// Keys that another pipe has written to the same Redis.
struct ForeignFamily {
  std::string checkpoint_key;
  KeyFamily family;
};

// Finds keys by scanning. For a store with no batch on its way; what it is given must outlive it.
class KeySweep {
 public:
  KeySweep(Store& store, const std::string& checkpoint_key, const SinkContext& context) noexcept
      : store_(&store), checkpoint_key_(&checkpoint_key), context_(&context) {}

  // From the other pipes' checkpoints, as far as they lie at their default keys or the context names them.
  [[nodiscard]] std::vector<ForeignFamily> foreign_families() const;
  // Deletes the keys of the doomed families, but not those to which a rival has the better claim. It scans once for
  // each type, however many families there are.
  void remove(const std::vector<KeyFamily>& doomed, const std::vector<KeyFamily>& rivals) const;

 private:
  using Page = std::function<void(Connection&, std::vector<std::string>)>;

  // An empty type means any.
  void scan(const std::string& glob, std::string_view type, const Page& take) const;

  Store* store_;
  const std::string* checkpoint_key_;
  const SinkContext* context_;
};

}  // namespace rowtap::redis
