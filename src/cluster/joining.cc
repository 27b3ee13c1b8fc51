#include "cluster/joining.h"

#include <algorithm>

#include "admin/log.h"
#include "base/fail.h"
#include "base/random_id.h"
#include "cluster/blobs.h"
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
    if (session.attempt({{Kind::kCreate, layout.root, names_to_json(kIdKey, {random_id()})}})) session.sync();
  }
  // An operator may have made the node, to set its ACL.
  if (root->data.empty()) {
    (void)session.attempt({{Kind::kSet, layout.root, names_to_json(kIdKey, {random_id()}), root->version}});
    root = session.get(layout.root);
  }
  const std::vector<std::string> ids = names_from_json(kIdKey, root ? root->data : "", layout.root + " in ZooKeeper");
  return ids.empty() ? "" : ids.front();
}

// `is_copy`: the data directory has had its records from a cluster, and not moved them by itself.
bool is_in_conflict(const PipeRecord& ours, const PipeRecord& theirs, bool is_copy) {
  if (!ours.checkpoint) return false;
  if (ours.id != theirs.id) return true;
  const Place& place = ours.checkpoint->place;
  return !is_copy && !(theirs.checkpoint &&
                       (theirs.checkpoint->place.has_reached(place) || theirs.checkpoint->place.is_level_with(place)));
}

// It needs no epoch, as it replaces nothing.
void upload(zk::Session& session, const Layout& layout, const PipeRecord& record) {
  std::string json = to_json(record);
  if (json.size() > kMostChunkBytes) {
    session.make_path(layout.blobs(record.source), false);
    session.make_path(layout.chunks(record.source), false);
    BlobShelf shelf(session, layout, record.source, [&](zk::Step step) { (void)session.attempt({std::move(step)}); });
    json = reference_to(*shelf.put(json));
  }
  if (session.attempt({{Kind::kCreate, layout.pipe(record.name), json}})) {
    fail(ErrorKind::kConnection, "another node has just stored the pipe {}", record.name);
  }
  log(LogLevel::kInfo, "pipe", record.name, "its record went from the data directory to ZooKeeper");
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
    } else if (earlier != membership && is_in_conflict(ours, *found, earlier.has_value())) {
      fail(ErrorKind::kState,
           "{} has a position for the pipe {}, and the cluster has another. To go on from the cluster's, start with an "
           "empty data directory; to go on from this one's, stop all nodes, delete {} in ZooKeeper, empty the other "
           "nodes' data directories, and start this node first",
           data.path(), ours.name, layout.root);
    }
  }
  for (const PipeRecord& record : missing) upload(session, layout, record);
  if (earlier != membership) data.set_membership(membership);
  return membership.node;
}

}  // namespace rowtap::cluster
