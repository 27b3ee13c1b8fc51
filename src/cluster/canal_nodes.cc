#include "cluster/canal_nodes.h"

#include "admin/log.h"
#include "base/words.h"

namespace rowtap::cluster {
namespace {

using Kind = zk::Step::Kind;

std::string folder_of(const std::string& destination) { return "/otter/canal/destinations/" + destination; }
std::string running_path(const std::string& destination) { return folder_of(destination) + "/running"; }
std::string entry_path(const std::string& destination, const std::string& address) {
  return folder_of(destination) + "/cluster/" + address;
}

// All are public, as clients have no login and make nodes of their own there.
zk::Step creation(std::string path, std::string data = {}) {
  return {.kind = Kind::kCreateEphemeral, .path = std::move(path), .data = std::move(data), .is_public = true};
}

void remove_if_own(zk::Session& session, const std::string& path) {
  const std::optional<zk::Node> node = session.get(path);
  if (node && node->owner == session.id()) (void)session.attempt({{Kind::kDelete, path}});
}

}  // namespace

void CanalNodes::publish(zk::Session& session, const Layout& layout, const std::string& address,
                         const Destinations& destinations) {
  for (const std::string& old : std::set(published_)) {
    if (destinations.contains(old)) continue;
    remove_if_own(session, running_path(old));
    remove_if_own(session, entry_path(old, address));
    published_.erase(old);
  }
  std::vector<std::string> entries{"/otter/canal/cluster/" + address};
  std::vector<std::string> seats;
  for (const auto& [destination, term] : destinations) {
    published_.insert(destination);
    entries.push_back(entry_path(destination, address));
    if (term != nullptr) seats.push_back(running_path(destination));
  }
  // One that an earlier process has left goes with its session, and is made anew then.
  const std::vector<std::optional<zk::Node>> found = session.get_all(entries);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (found[i]) continue;
    session.make_path(entries[i].substr(0, entries[i].rfind('/')), true);
    (void)session.attempt({creation(entries[i])});
  }
  const std::vector<std::optional<zk::Node>> holders = session.get_all(seats);
  for (auto running = holders.begin(); const auto& [destination, term] : destinations) {
    if (term != nullptr) claim(session, layout, destination, *term, *running++, address);
  }
}

// A node that steps down leaves `running` to be replaced, as deleting it could hit its successor's.
void CanalNodes::claim(zk::Session& session, const Layout& layout, const std::string& destination, const Term& term,
                       const std::optional<zk::Node>& running, const std::string& address) {
  if (running && running->owner == session.id()) return;
  const std::string path = running_path(destination);
  std::vector<zk::Step> steps{term.epoch_check()};
  if (running) steps.insert(steps.end(), {{.path = layout.member(running->owner)}, {Kind::kDelete, path}});
  steps.push_back(creation(path, fmt::format(R"({{"active":true,"address":"{}"}})", address)));
  if (!session.attempt(steps)) {
    foreign_.erase(destination);
  } else if (const std::optional<zk::Node> holder = session.get(path);
             holder && !session.get(layout.member(holder->owner)) && foreign_.insert(destination).second) {
    log(LogLevel::kWarning, "pipe", destination,
        fmt::format("a server outside this cluster has {} in ZooKeeper, with {}; clients go there until it stops", path,
                    printable(holder->data.substr(0, 200))));
  }
}

}  // namespace rowtap::cluster
