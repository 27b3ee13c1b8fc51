#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "rowtap/stream_checkpoint.h"
#include "schema/catalog.h"
#include "source/begun.h"
#include "source/place.h"

namespace rowtap {

// A catalog that all the checkpoints between two DDL statements share, so that it is written out once.
class SharedCatalog {
 public:
  explicit SharedCatalog(Catalog catalog) : catalog_(std::move(catalog)) {}

  [[nodiscard]] const Catalog& catalog() const noexcept { return catalog_; }
  [[nodiscard]] const std::string& text() const;

 private:
  Catalog catalog_;
  mutable std::once_flag is_written_;
  mutable std::string text_;
};

struct StreamCheckpoint::State {
  // Then only `place.history` counts, and `place.position` is the end of its last transaction.
  bool is_of_files = false;
  Place place;
  Begun begun;
  // The tables at `place`. Never null.
  std::shared_ptr<const SharedCatalog> tables;
  // The server's catalog has yet to fill the gaps in `tables`.
  bool lacks_tables = false;
  // The stream began at a GTID set, and the server may still leave out DDL that it holds.
  bool may_skip_ddl = false;
  // SnapshotMerger::progress(); nothing if no snapshot was asked for.
  std::optional<std::string> snapshot;
};

}  // namespace rowtap
