#pragma once

#include <string>

#include "migrate/installation.h"
#include "migrate/log_search.h"

namespace rowtap {

struct CursorQuestion {
  // For messages.
  std::string client;
  const CanalCursor* cursor = nullptr;
  bool uses_gtids = false;
  bool has_never_acked = false;
};

// The latest start from which the cursor's client misses nothing. Throws, with the ways on, if the server has none.
ClientStart start_at_cursor(const LogSearch& log, const CursorQuestion& question);

// As `from`: a time before the cursor's transaction on any server of its topology.
std::string safe_time_before(const CanalCursor& cursor);

ClientStart start_at_place(Place place, std::string remark);

}  // namespace rowtap
