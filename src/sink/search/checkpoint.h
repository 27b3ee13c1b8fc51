#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sink/search/holding.h"
#include "sink/search/versions.h"

namespace rowtap::search {

class Client;

// All that a pipe keeps in the cluster besides its rows; docs/search.md has the format.
struct PipeState {
  std::optional<std::string> position;
  // Changes whenever the sink is opened.
  std::string writer;
  VersionRecord versions;
  Holdings holdings;
  // These are being deleted. Nothing else is written until they are gone.
  Holdings sweeps;
};

struct ForeignHolding {
  std::string checkpoint_key;
  Holding holding;
};

// The document that holds a PipeState.
class CheckpointDocument {
 public:
  // The client must outlive it.
  CheckpointDocument(Client& client, std::string index, std::string key);

  // Throws ErrorKind::kSink if it is damaged or from a later release.
  std::optional<PipeState> read();
  // Reads or makes it, and shuts every other writer out.
  PipeState claim();
  // Both throw, for a retry, if anybody else has written it since this has.
  void write(const PipeState& state);
  void require_unchanged();

  // What the other checkpoints in the same index record.
  std::vector<ForeignHolding> foreign_holdings();
  [[nodiscard]] const std::string& index() const noexcept { return index_; }

 private:
  struct Revision {
    bool operator==(const Revision&) const = default;

    std::int64_t number = 0;
    std::int64_t term = 0;
  };

  void prepare_index();
  [[noreturn]] void fail_changed() const;

  Client* client_;
  std::string index_;
  std::string key_;
  std::string resource_;
  // As last read or written; nothing if there was none.
  std::optional<Revision> revision_;
};

}  // namespace rowtap::search
