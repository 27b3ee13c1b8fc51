#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "binlog/log_cursor.h"
#include "mysql/binlog_dump.h"
#include "source/log_probe.h"
#include "source/session.h"

namespace rowtap {

// What a stream remembers, besides its cursor, to find its place again.
struct Bookmark {
  ServerLink server;
  // The cursor's format description is that of its file.
  bool knows_file = false;
  EventMark newest;
  // The newest before the open transaction.
  EventMark settled;
  // Up to here a dump by GTID may leave out transactions, which a dump by offset would deliver.
  std::optional<Position> skips_until;
  // The dump goes by offset all the same, to finish the open transaction; behind that it must be opened anew.
  bool owes_skipping = false;
};

// A dump that goes on exactly where a stream had got to.
struct Rejoined {
  BinlogDump dump;
  Bookmark bookmark;
  // The open transaction will come again from its start.
  bool repeats_open_transaction = false;
  // Where a dump by GTID starts.
  std::optional<Position> start;
  // The format description with which the dump opened, if that has been read.
  std::optional<Format> format;
};

// The server lacks some of what the stream has seen, but shows no sign of having gone its own way.
struct ServerIsBehind {
  std::string message;
};

struct RejoinOptions {
  Replica replica;
  // Whether a server other than the bookmark's will do.
  bool may_change_server = true;
};

// Proves that the server at `endpoint` has the stream's history, and opens a dump behind it. Throws ServerIsBehind,
// ErrorKind::kDiverged, kPosition, or what connecting throws.
Rejoined rejoin(const Endpoint& endpoint, const LogCursor& cursor, const Bookmark& bookmark, RejoinOptions options);

// The ways on from a position that the server has purged.
std::string purged_remedy(const std::string& oldest_file);

}  // namespace rowtap
