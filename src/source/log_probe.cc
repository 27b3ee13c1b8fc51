#include "source/log_probe.h"

#include <random>
#include <utility>

#include "base/fail.h"

namespace rowtap {

std::uint32_t random_server_id() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint32_t>(1U << 30, (1U << 31) - 1)(entropy);
}

BinlogDump dump_from(Session session, const Position& position, Replica replica) {
  if (position.offset >> 32 != 0) {
    fail(ErrorKind::kPosition, "a server can't start at {}, which is beyond 4 GiB; start at the next file",
         position.to_string());
  }
  return {std::move(session.connection()),
          {.file = position.file,
           .offset = static_cast<std::uint32_t>(position.offset),
           .server_id = replica.server_id,
           .with_annotations = replica.with_sql}};
}

GtidDump dump_behind(Session session, const GtidSet& gtids, Replica replica) {
  const DumpRequest request{.by_gtid = true,
                            .gtids = gtids.encode(session.flavor()),
                            .server_id = replica.server_id,
                            .with_annotations = replica.with_sql};
  LogProbe probe(BinlogDump(std::move(session.connection()), request));
  // MySQL may send heartbeats while it looks for the file.
  while (probe.next().event().type != EventType::kRotate) {
  }
  Position start = probe.cursor().position();
  return {std::move(probe).release(), std::move(start)};
}

LogProbe::LogProbe(BinlogDump dump, Position start) : dump_(std::move(dump)) {
  cursor_.enter_stream(std::move(start), BinlogDump::starts_with_checksums());
}

const LogCursor& LogProbe::next() {
  while (dump_.next(std::chrono::seconds(1)) != BinlogDump::Status::kEvent) {
  }
  cursor_.advance(dump_.event());
  return cursor_;
}

const LogCursor& LogProbe::read_first_event() {
  while (opens_every_dump(next().event().type)) {
  }
  return cursor_;
}

const Format& LogProbe::read_format() {
  while (next().event().type != EventType::kFormatDescription) {
  }
  return cursor_.format();
}

}  // namespace rowtap
