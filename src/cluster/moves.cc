#include "cluster/moves.h"

#include "cluster/forms.h"
#include "cluster/records.h"

namespace rowtap::cluster {

bool move_record(zk::Session& session, const Layout& layout, Term& term, const std::string& pipe,
                 const std::string& old_source, const std::string& digest) {
  session.make_path(layout.source(old_source), false);
  const std::optional<zk::Node> epoch = session.get(layout.source(old_source));
  const std::optional<zk::Node> leader = session.get(layout.leader(old_source));
  if (!epoch) return false;
  // A leader with this node's pipes has halted that one, and stored it.
  if (leader && leader->owner != session.id()) {
    const std::string path = layout.member(leader->owner);
    const std::optional<zk::Node> member = session.get(path);
    if (!member || member_from_json(member->data, path + " in ZooKeeper").offer.digest != digest) return false;
  }
  for (PipeRecord& record : read_records(session, layout).records) {
    if (record.name != pipe || record.source != old_source) continue;
    record.source = term.source();
    // Without a leader, the epoch is raised against the last one's late writes.
    return term.save_with(record, {.kind = leader ? zk::Step::Kind::kCheck : zk::Step::Kind::kSet,
                                   .path = layout.source(old_source),
                                   .version = epoch->version});
  }
  return false;
}

}  // namespace rowtap::cluster
