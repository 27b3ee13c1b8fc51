#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "binlog/event.h"
#include "binlog/gtid.h"
#include "binlog/position.h"

// The events that frame files and transactions. Each parser throws ErrorKind::kCorrupt, and returns views of the event.
namespace rowtap {

Position parse_rotate(const Event& event);
// Either version. The first holds the low 32 bits of the offset alone.
Position parse_heartbeat(const Event& event);
// MySQL's previous GTIDs or MariaDB's GTID list.
GtidSet parse_previous_gtids(const Event& event);

struct XaId {
  std::string_view gtrid;
  std::string_view bqual;
  std::int32_t format_id = 0;
};

struct GtidEvent {
  // Nothing for an anonymous transaction.
  std::optional<Gtid> gtid;
  // When the transaction committed on the server where it first ran. Zero before MySQL 8 and on MariaDB.
  std::uint64_t original_commit_micros = 0;
  // MySQL's logical clock, from 5.7 on.
  std::uint64_t last_committed = 0;
  std::uint64_t sequence_number = 0;
  // MariaDB logs no BEGIN and no XA START; its GTID event stands in for them.
  bool begins_group = false;
  std::optional<XaId> xa;
  // With binlog_alter_two_phase MariaDB logs an ALTER when it starts, and again when it commits or fails.
  bool uncommitted_alter = false;
};

GtidEvent parse_gtid(const Event& event);

struct XaPrepareEvent {
  // MySQL logs XA COMMIT … ONE PHASE so.
  bool one_phase = false;
  XaId id;
};

XaPrepareEvent parse_xa_prepare(const Event& event);
std::uint64_t parse_xid(const Event& event);
// The server's message, which may be empty.
std::string_view parse_incident(const Event& event);

}  // namespace rowtap
