#include "cluster/roll.h"

#include <tuple>

namespace rowtap::cluster {
namespace {

Fitness fitness_of(const Roll& roll, std::optional<std::int64_t> session, const std::string& source) {
  const auto member = session ? roll.members.find(*session) : roll.members.end();
  if (member == roll.members.end()) return Fitness::kFailing;
  const auto& sources = member->second.note.offer.sources;
  return sources.contains(source) ? sources.at(source) : Fitness::kFailing;
}

}  // namespace

const Roll::Member* Roll::leader_of(const std::string& source) const {
  const auto seat = seats.find(source);
  if (seat == seats.end() || !seat->second.holder) return nullptr;
  const auto member = members.find(*seat->second.holder);
  return member == members.end() || member->second.is_silent ? nullptr : &member->second;
}

std::vector<std::string> Roll::led_by(std::int64_t session) const {
  std::vector<std::string> sources;
  for (const auto& [source, seat] : seats) {
    if (seat.holder == session) sources.push_back(source);
  }
  return sources;
}

std::optional<std::int64_t> Roll::best_for(const std::string& source) const {
  std::optional<std::tuple<int, std::size_t, std::int64_t>> best;
  for (const auto& [session, member] : members) {
    if (member.is_silent || member.note.offer.is_busy || !member.note.offer.sources.contains(source)) continue;
    const std::tuple rank(-static_cast<int>(fitness_of(*this, session, source)), led_by(session).size(), session);
    if (!best || rank < *best) best = rank;
  }
  return best ? std::optional(std::get<2>(*best)) : std::nullopt;
}

bool Roll::has_fitter(const std::string& source) const {
  const Fitness own = fitness_of(*this, self, source);
  return own <= Fitness::kIncomplete && fitness_of(*this, best_for(source), source) > own;
}

bool Roll::has_idler(const std::string& source) const {
  const std::optional<std::int64_t> best = best_for(source);
  return best && fitness_of(*this, best, source) == Fitness::kWarm && led_by(*best).size() + 2 <= led_by(self).size();
}

}  // namespace rowtap::cluster
