#include "migrate/zookeeper_reader.h"

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/utf8.h"
#include "base/words.h"
#include "migrate/zookeeper_settings.h"

namespace rowtap {
namespace {

constexpr const char* kDestinations = "/otter/canal/destinations";

std::string folder_of(const std::string& destination) { return fmt::format("{}/{}", kDestinations, destination); }

// Batches under `mark` were not acknowledged. They lie behind the cursor, so they come again.
StoredClient read_client(zk::Session& session, const std::string& folder, std::int16_t id) {
  const std::string path = fmt::format("{}/{}", folder, id);
  StoredClient client{.id = id, .subscription = session.get(path + "/filter").value_or(zk::Node()).data};
  if (!is_utf8(client.subscription)) fail(ErrorKind::kCorrupt, "{}/filter is damaged: it is not UTF-8", path);
  // Canal takes an empty node for a missing one.
  const std::string json = session.get(path + "/cursor").value_or(zk::Node()).data;
  try {
    if (!json.empty()) client.cursor = parse_cursor(json);
  } catch (const Error& error) {
    fail(ErrorKind::kCorrupt, "{}/cursor is damaged: {}", path, error.what());
  }
  return client;
}

}  // namespace

template <typename Question>
auto ZooKeeperReader::ask(const zk::Address& address, const Question& question) {
  if (!may_connect_) fail(ErrorKind::kUsage, "--offline asks ZooKeeper only if --zookeeper names it");
  Ensemble& ensemble = ensembles_[address.to_string()];
  if (ensemble.failure) throw Error(*ensemble.failure);
  try {
    if (!ensemble.session) ensemble.session = std::make_unique<zk::Session>(address);
    ensemble.session->sync();
    return question(*ensemble.session);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kAccess) {
      fail(error.kind(), "{} in {} and {}", error.what(), kZooKeeperUserVariable, kZooKeeperPasswordVariable);
    }
    if (error.kind() != ErrorKind::kConnection) throw;
    // Or else each destination would wait for it anew.
    ensemble.failure.emplace(error.kind(), fmt::format("{}, or name others with --zookeeper", error.what()));
    throw Error(*ensemble.failure);
  }
}

std::string ZooKeeperReader::sign_of_life(const zk::Address& address, const std::string& destination) {
  return ask(address, [folder = folder_of(destination)](zk::Session& session) {
    if (const std::optional<zk::Node> running = session.get(folder + "/running")) {
      return fmt::format("{}/running, with {}", folder, printable(running->data.substr(0, 200)));
    }
    const std::vector<std::string> standbys = session.children(folder + "/cluster");
    return standbys.empty() ? std::string() : fmt::format("{}/cluster/{}", folder, printable(standbys.front()));
  });
}

std::vector<StoredClient> ZooKeeperReader::clients(const zk::Address& address, const std::string& destination) {
  return ask(address, [&](zk::Session& session) {
    if (!session.get(kDestinations)) {
      fail(ErrorKind::kUsage, "{} has no {}, so Canal never ran there; name its servers and chroot with --zookeeper",
           address.to_string(), kDestinations);
    }
    const std::string folder = folder_of(destination);
    std::vector<StoredClient> found;
    for (const std::string& child : session.children(folder)) {
      const std::optional<std::int16_t> id = parse_number<std::int16_t>(child);
      if (id && std::to_string(*id) == child) found.push_back(read_client(session, folder, *id));
    }
    sort_clients(found);
    return found;
  });
}

}  // namespace rowtap
