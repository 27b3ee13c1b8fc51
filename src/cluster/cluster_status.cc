#include "cluster/cluster_status.h"

#include <algorithm>

namespace rowtap::cluster {
namespace {

void add_differences(std::vector<std::string>& notes, const Offer& own, const MemberNote& other) {
  if (!own.digest.empty() && !other.offer.digest.empty() && other.offer.digest != own.digest) {
    notes.push_back(fmt::format("the node {} has other pipes or settings, which count whenever it leads", other.name));
  }
  for (const std::string& id : own.server_ids) {
    if (std::ranges::count(other.offer.server_ids, id) == 0) continue;
    notes.push_back(
        fmt::format("the node {} has the same server_id for the source {}, so each evicts the other; give "
                    "each its own, or leave it out",
                    other.name, id.substr(0, id.find('='))));
  }
}

}  // namespace

void add_cluster_status(ServiceStatus& status, const Elector& elector) {
  ClusterStatus& cluster = status.cluster.emplace(ClusterStatus{elector.config().node, elector.health()});
  const std::optional<Roll> roll = elector.roll();
  if (!roll) return;
  const auto self = roll->members.find(roll->self);
  for (const auto& [session, member] : roll->members) {
    cluster.nodes.push_back({member.note.name, session == roll->self, member.is_silent,
                             member.is_silent ? std::vector<std::string>() : roll->led_by(session)});
    if (self == roll->members.end() || session == roll->self || member.is_silent) continue;
    add_differences(cluster.notes, self->second.note.offer, member.note);
  }
  std::ranges::stable_sort(cluster.nodes, {}, &NodeStatus::name);
  for (SourceStatus& source : status.sources) {
    if (const Roll::Member* leader = roll->leader_of(source.name)) source.leader = leader->note.name;
    if (const auto seat = roll->seats.find(source.name); seat != roll->seats.end()) source.epoch = seat->second.epoch;
  }
}

}  // namespace rowtap::cluster
