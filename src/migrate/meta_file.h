#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binlog/position.h"
#include "rowtap/server_address.h"

namespace rowtap {

// The event up to which a client has acknowledged, or the first that Canal had for one that never did.
struct CanalCursor {
  // Where the event begins.
  Position position;
  // From the event's header, so the id is that of the server on which it first ran.
  std::optional<std::int64_t> server_id;
  std::int64_t second = 0;
  // With the event's own transaction; empty unless Canal ran with GTIDs.
  std::string gtids;
  // Where Canal was reading; port 0 if the file does not say.
  Endpoint server;
};

inline constexpr std::int64_t kUsualClientId = 1001;

struct StoredClient {
  std::int64_t id = kUsualClientId;
  std::string subscription;
  std::optional<CanalCursor> cursor;
};

// The usual id first, then the others in order.
void sort_clients(std::vector<StoredClient>& clients);

// One cursor alone, as ZooKeeper has it. Throws ErrorKind::kCorrupt.
CanalCursor parse_cursor(std::string_view json);

// The destination's clients in a meta.dat, sorted. Throws ErrorKind::kCorrupt.
std::vector<StoredClient> parse_meta_file(std::string_view json, const std::string& destination);

}  // namespace rowtap
