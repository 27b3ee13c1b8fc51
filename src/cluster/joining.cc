#include "cluster/joining.h"

#include <algorithm>

#include "admin/log.h"
#include "base/fail.h"
#include "base/random_id.h"
#include "cluster/forms.h"
#include "cluster/records.h"

namespace rowtap::cluster {
namespace {

using Kind = zk::Step::Kind;

constexpr const char* kIdKey = "id";

std::string cluster_id(zk::Session& session, const Layout& layout) {
  session.make_path(Layout::kTop, true);
  std::optional<zk::Node> root = session.get(layout.root);
  for (; !root; root = session.get(layout.root)) {
    if (session.attempt({{Kind::kCreate, layout.root, names_to_json(kIdKey, {random_id()})}})) continue;
    log(LogLevel::kWarning, {}, {},
        layout.root + " is new in ZooKeeper, so a pipe that this data directory does not know starts as a new one");
  }
  // An operator may have made the node, to set its ACL.
  if (root->data.empty()) {
    (void)session.attempt({{Kind::kSet, layout.root, names_to_json(kIdKey, {random_id()}), root->version}});
    root = session.get(layout.root);
  }
  const std::vector<std::string> ids = names_from_json(kIdKey, root ? root->data : "", layout.root + " in ZooKeeper");
  return ids.empty() ? "" : ids.front();
}

bool is_in_conflict(const PipeRecord& ours, const PipeRecord& theirs) {
  if (ours.id != theirs.id) return ours.checkpoint || !ours.start.value_or("").empty();
  if (!ours.checkpoint) return false;
  const Place& place = ours.checkpoint->place;
  return !theirs.checkpoint ||
         !(theirs.checkpoint->place.has_reached(place) || theirs.checkpoint->place.is_level_with(place));
}

}  // namespace

std::string join(zk::Session& session, const Layout& layout, DataDir& data) {
  session.sync();
  const std::optional<Membership> earlier = data.membership();
  const Membership membership{earlier ? earlier->node : random_id(), cluster_id(session, layout)};
  for (const std::string& folder :
       {layout.members(), layout.leaders(), layout.sources(), layout.pipes(), layout.commands()}) {
    session.make_path(folder, false);
  }

  const std::vector<PipeRecord> theirs = read_records(session, layout).records;
  std::vector<PipeRecord> missing;
  for (PipeRecord& ours : data.pipes()) {
    const auto found = std::ranges::find(theirs, ours.name, &PipeRecord::name);
    if (found == theirs.end()) {
      if (ours.node.empty()) ours.node = membership.node;
      missing.push_back(std::move(ours));
    } else if (earlier != membership && is_in_conflict(ours, *found)) {
      fail(ErrorKind::kState,
           "{} has a position for the pipe {}, and the cluster has another, from which changes may be missed or "
           "repeated. To go on from this node's, stop all nodes, delete {} in ZooKeeper, empty the other nodes' data "
           "directories, and start this node first. If the cluster's is right, empty this data directory",
           data.path(), ours.name, layout.root);
    }
  }
  for (const PipeRecord& record : missing) restore_record(session, layout, record);
  if (earlier != membership) data.set_membership(membership);
  return membership.node;
}

}  // namespace rowtap::cluster
