#pragma once

#include "snapshot/reading_link.h"
#include "source/place.h"

// What ties a read of a table to a stream:
//
//   shows_all_before(link, place), the read, take_mark(link), and then the stream until it has passed the mark.
//
// The read then holds every change before `place`, and none that the stream has yet to bring.
namespace rowtap {

// Whether a SELECT that starts now sees every transaction before `place`; the log has a transaction before it commits,
// and under semi-sync for long. It has the link keep to the place's server, and waits a moment at most.
bool shows_all_before(ReadingLink& link, const Place& place);

// The head of a server's log.
struct LogMark {
  ServerIdentity server;
  Position position;

  // A mark means nothing on another server, so after a failover the read must be repeated.
  [[nodiscard]] bool applies_to(const Place& place) const { return place.server == server; }
  [[nodiscard]] bool is_passed_by(const Place& place) const { return applies_to(place) && place.position >= position; }
};

// An offset even where there are GTIDs, since SELECT can see a transaction before gtid_executed has it.
LogMark take_mark(ReadingLink& link);

}  // namespace rowtap
