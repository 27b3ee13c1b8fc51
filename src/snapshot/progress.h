#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "snapshot/chunk.h"
#include "snapshot/request.h"

namespace rowtap {

struct TableProgress {
  ObjectName name;
  // TablePlan::columns_signature
  std::string columns;
  KeyCursor cursor;
  // The cursor has reached the table's end.
  bool is_scanned = false;
  std::uint64_t rows = 0;
  // Of rows that must be read, wherever the cursor is.
  std::set<std::string> owed_keys;

  [[nodiscard]] bool is_at_start() const noexcept { return cursor.key.empty() && !is_scanned; }
  bool operator==(const TableProgress&) const = default;
};

// A request's tables go in the order of their names, so one name says which are left.
struct RequestProgress {
  SnapshotRequest request;
  // Its tables have been listed, on a server that `ignores_case` or not.
  bool has_begun = false;
  bool ignores_case = false;
  // The tables up to this one have had their turn.
  ObjectName passed;
  // Those of them that were renamed into place since.
  std::set<ObjectName> owed_tables;
  std::optional<TableProgress> table;

  bool operator==(const RequestProgress&) const = default;
};

using SnapshotProgress = std::deque<RequestProgress>;

// `1`, the version, and then fields `name=value` with blanks between and %XX for odd bytes; empty for no requests.
// A table that owes too many keys for a short text is stored as at its start.
std::string progress_text(const SnapshotProgress& progress);
// Throws ErrorKind::kState.
SnapshotProgress parse_progress(std::string_view text);

}  // namespace rowtap
