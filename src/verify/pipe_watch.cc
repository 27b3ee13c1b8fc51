#include "verify/pipe_watch.h"

#include "base/fail.h"

namespace rowtap::verify {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kQuietWait(3);

// A pipe's position moves while its snapshot is stuck, and on a server other than the awaited one.
bool has_come_nearer(const Sighting& now, const Sighting& first, const Sighting& last) {
  const Checkpoint& one = now.checkpoint;
  const Checkpoint& other = last.checkpoint;
  if (one.snapshot != other.snapshot) return true;
  return now.obstacle().empty() && one.place.server == first.checkpoint.place.server &&
         (!other.place.has_reached(one.place) || one.begun != other.begun);
}

}  // namespace

Sighting::Sighting(SinkStanding from, const Job& job) : standing(std::move(from)) {
  if (standing.checkpoint) checkpoint = checkpoint_from_json(*standing.checkpoint, job.pipe.sink->target());
}

std::string Sighting::obstacle() const {
  if (!standing.checkpoint) return "has no checkpoint in its sink, which it has never written to or which was emptied";
  if (!checkpoint.snapshot.empty()) return "has not finished its snapshot";
  if (standing.is_sweeping) return "is still deleting the keys of a table";
  return {};
}

bool Sighting::continues(const Sighting& earlier) const {
  const Place& place = checkpoint.place;
  return obstacle().empty() && standing.writer == earlier.standing.writer &&
         place.server == earlier.checkpoint.place.server && place.has_reached(earlier.checkpoint.place);
}

Sighting await_pipe(const Job& job, SinkVerifier& sink, const std::function<std::string(const Place&)>& objection,
                    const std::function<void()>& pause) {
  const Sighting first(sink.standing(), job);
  Sighting last = first;
  const Clock::time_point start = Clock::now();
  Clock::time_point last_move = start;
  bool has_told = false;
  for (;;) {
    std::string problem = last.obstacle();
    if (problem.empty()) problem = objection(last.checkpoint.place);
    if (problem.empty()) return last;
    if (Clock::now() - last_move > job.patience) {
      const std::string state = job.ask_service();
      fail(ErrorKind::kSink, "the pipe {}, and has made no progress for {:g}s{}; see rowtap status, or raise --wait",
           problem, std::chrono::duration<double>(job.patience).count(), state.empty() ? "" : " (" + state + ")");
    }
    if (Clock::now() - start > kQuietWait && !std::exchange(has_told, true)) {
      job.on_notice("waiting for the pipe, which " + problem);
    }
    pause();
    Sighting now(sink.standing(), job);
    if (has_come_nearer(now, first, last)) last_move = Clock::now();
    last = std::move(now);
  }
}

}  // namespace rowtap::verify
