#include "verify/verify.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "verify/follower.h"
#include "verify/pipe_watch.h"

namespace rowtap::verify {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Finding = SinkVerifier::Finding;
using Fix = SinkVerifier::Fix;

constexpr int kMostStarts = 3;
constexpr int kMostRepairRounds = 3;
constexpr std::size_t kMostFixesAtOnce = 128;

class Comparison {
 public:
  Comparison(const Job& job, const ServerIdentity& server, SinkVerifier& sink, const SinkVerifier::Notify& on_skip)
      : job_(job), sink_(sink), model_(job.repairs), follower_(job, server, sink, model_, on_skip) {}

  Outcome run() {
    follower_.read_tables();
    if (!follower_.compares_any()) return {.kind = Outcome::Kind::kNothingMirrored};
    find_suspects();
    std::uint64_t left = go_through_suspects(true, job_.repairs);
    const std::uint64_t found = left;
    for (int round = 1; job_.repairs && left > 0 && round <= kMostRepairRounds; ++round) {
      left = go_through_suspects(false, round < kMostRepairRounds);
    }
    outcome_.repaired = found - left;
    model_.visit_refused([&](std::string_view reason, std::uint64_t rows) {
      job_.on_report(fmt::format("missing {} row{} that the sink refuses: {}", rows, rows == 1 ? "" : "s", reason));
      outcome_.missing += rows;
    });
    return outcome_;
  }

 private:
  void find_suspects() {
    await(follower_.tick());
    sink_.list(
        [&](const Slot& slot) {
          if (!model_.expects(slot)) model_.suspect(slot);
        },
        [&] { follower_.follow(0ms); });
    for (std::vector<Slot> page; model_.next_expected(page);) {
      const std::vector<Verdict> verdicts = judge(page);
      for (std::size_t i = 0; i < page.size(); ++i) {
        if (verdicts[i] != Verdict::kEqual) model_.suspect(page[i]);
      }
      outcome_.compared += page.size();
    }
  }

  // Looks at them again once the pipe has passed the earlier looks. Returns how many still differ.
  std::uint64_t go_through_suspects(bool reports, bool repairs) {
    std::uint64_t count = 0;
    std::vector<Slot> page;
    if (!model_.next_suspects(page)) return count;
    await(follower_.tick());
    do {
      const std::vector<Verdict> verdicts = judge(page);
      std::vector<Slot> wrong;
      for (std::size_t i = 0; i < page.size(); ++i) {
        if (verdicts[i] == Verdict::kEqual) {
          model_.clear_suspicion(page[i]);
          continue;
        }
        wrong.push_back(page[i]);
        if (reports) report(page[i], verdicts[i]);
        if (!reports && !repairs) job_.on_report("not repaired " + sink_.describe(page[i]));
      }
      count += wrong.size();
      if (repairs) repair(wrong);
    } while (model_.next_suspects(page));
    return count;
  }

  void report(const Slot& slot, Verdict verdict) {
    const std::string name = sink_.describe(slot);
    if (verdict == Verdict::kMissing) {
      ++outcome_.missing;
      job_.on_report("missing " + name);
    } else if (verdict == Verdict::kExtra) {
      ++outcome_.extra;
      job_.on_report("extra " + name);
    } else {
      ++outcome_.stale;
      job_.on_report("stale " + name + (verdict == Verdict::kOtherKind ? " (wrong type)" : ""));
    }
  }

  // Waits until the pipe has passed a tick. From then on the model allows only what came behind the pipe's checkpoint.
  Sighting await(Tick wanted) {
    const std::string goal = follower_.place_of_tick().to_string();
    const auto objection = [&](const Place& place) {
      if (place.server != follower_.place_of_tick().server) throw StartAgain{"the pipe has moved to another server"};
      const std::optional<Tick> passed = follower_.advance_to(place);
      if (!passed || *passed < wanted) return fmt::format("is at {}, short of {}", place.to_string(), goal);
      model_.forget_up_to(*passed);
      return std::string();
    };
    return await_pipe(job_, sink_, objection, [&] { follower_.follow(5ms); });
  }

  // Each slot is read between the pipe's checkpoint and the head of the log, so it must hold what the source had at
  // some point between the two.
  std::vector<Verdict> judge(const std::vector<Slot>& slots) {
    std::vector<std::pair<Finding, Digest>> seen(slots.size());
    for (const Clock::time_point start = Clock::now();;) {
      follower_.tick();
      const Sighting before = await(0);
      sink_.look(slots, [&](std::size_t index, Finding finding, std::string_view content) {
        seen[index] = {finding, digest_of(content)};
      });
      last_look_.emplace(sink_.standing(), job_);
      if (last_look_->continues(before)) break;
      if (Clock::now() - start > job_.patience) {
        fail(ErrorKind::kSink, "the pipe keeps starting anew; see rowtap status");
      }
    }
    follower_.follow_to_head();
    std::vector<Verdict> verdicts;
    verdicts.reserve(slots.size());
    for (std::size_t i = 0; i < slots.size(); ++i) {
      verdicts.push_back(model_.judge(slots[i], seen[i].first, seen[i].second));
    }
    return verdicts;
  }

  // Fewer at once are ready sooner, and so get between the batches of a busier pipe.
  void repair(std::span<const Slot> slots) {
    Clock::time_point last_success = Clock::now();
    while (!slots.empty()) {
      const std::span<const Slot> some = slots.first(std::min(slots.size(), fixes_at_once_));
      follower_.follow_to_head();
      follower_.follow(0ms);
      if (const std::optional<SinkStanding> standing = sink_.begin_repair(some)) {
        const Sighting now(*standing, job_);
        if (!now.continues(*last_look_)) {
          sink_.commit_repair({});
          return;
        }
        if (sink_.commit_repair(fixes_for(some, now))) {
          slots = slots.subspan(some.size());
          fixes_at_once_ = std::min(2 * fixes_at_once_, kMostFixesAtOnce);
          last_success = Clock::now();
          continue;
        }
      }
      fixes_at_once_ = std::max<std::size_t>(3 * fixes_at_once_ / 4, 1);
      if (Clock::now() - last_success > job_.patience) {
        fail(ErrorKind::kSink,
             "no repair got between the pipe's own writes; try again when it is less busy, or nearer to the sink");
      }
    }
  }

  // The model first takes all that the pipe has written, and then leaves out whatever has changed of late.
  std::vector<Fix> fixes_for(std::span<const Slot> slots, const Sighting& pipe) {
    if (pipe.standing.may_be_ahead || !pipe.checkpoint.begun.empty()) {
      follower_.follow_to_head();
    } else {
      follower_.follow_to(pipe.checkpoint.place);
    }
    std::vector<Fix> fixes;
    for (const Slot& slot : slots) {
      if (std::optional<Fix> fix = model_.fix_for(slot)) fixes.push_back(std::move(*fix));
    }
    return fixes;
  }

  const Job& job_;
  SinkVerifier& sink_;
  Model model_;
  Follower follower_;
  Outcome outcome_;
  // The pipe just after the slots were last read.
  std::optional<Sighting> last_look_;
  std::size_t fixes_at_once_ = kMostFixesAtOnce;
};

}  // namespace

Outcome run(const Job& job) {
  const StopSignal never;
  std::set<std::string> skips;
  const SinkVerifier::Notify on_skip = [&](const std::string& what) {
    if (skips.insert(what).second) job.on_report("skipped " + what);
  };
  for (int start = 1;; ++start) {
    const std::unique_ptr<SinkVerifier> sink =
        job.pipe.sink->make_verifier({.pipe = job.pipe.name,
                                      .abort = &never,
                                      .on_warning = job.on_warning,
                                      .other_checkpoints = job.pipe.other_checkpoints});
    if (!sink) return {.kind = Outcome::Kind::kSinkLacksIt};
    sink->open(on_skip);
    const Sighting pipe = await_pipe(
        job, *sink, [](const Place&) { return std::string(); }, [&] { never.sleep(50ms); });
    try {
      return Comparison(job, pipe.checkpoint.place.server, *sink, on_skip).run();
    } catch (const StartAgain& again) {
      if (start == kMostStarts) {
        fail(ErrorKind::kSchema, "{}, and this was try {}; run it again when that is over", again.reason, start);
      }
      job.on_notice(again.reason + ", so the comparison starts again");
    }
  }
}

}  // namespace rowtap::verify
