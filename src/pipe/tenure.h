#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/stop_signal.h"
#include "schema/catalog.h"
#include "state/record_store.h"

namespace rowtap {

// In a cluster: this node's right to deliver one source's changes, and the store that its successor will go on from.
// Once it has ended it never holds again, and whatever can't be stored ends it. For any thread.
class Tenure : public RecordStore {
 public:
  // By the clock, so that a process which was frozen knows at once.
  [[nodiscard]] virtual bool holds() const noexcept = 0;
  void require() const {
    if (!holds()) throw Stopped{};
  }
  // Asks the cluster. Whatever this node has claimed before, a successor claims later. Throws Stopped.
  virtual void prove() = 0;

  // Has `on_end` called once it has ended, maybe at once. An empty one takes that of `watcher` back.
  virtual void watch(const void* watcher, std::function<void()> on_end) = 0;

  // Stores a catalog, and keeps it while its name is held or a record has it. `load` may give none, for no name.
  // `version` is that in the source's own history, if it is from there. Throws ErrorKind::kConnection.
  virtual SchemaName keep_schema(std::optional<std::uint64_t> version,
                                 const std::function<std::optional<Catalog>()>& load) = 0;
  virtual std::optional<Catalog> find_schema(const std::string& name) = 0;
};

}  // namespace rowtap
