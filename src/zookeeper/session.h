#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "zookeeper/address.h"

namespace rowtap::zk {

struct Node {
  std::string data;
  std::int32_t version = 0;
  // The session of an ephemeral node, else zero.
  std::int64_t owner = 0;
  // Rises with every write to the ensemble.
  std::int64_t last_write = 0;
};

// One part of a transaction.
struct Step {
  enum class Kind : std::uint8_t { kCheck, kCreate, kCreateEphemeral, kSet, kDelete };
  static constexpr std::int32_t kAnyVersion = -1;

  Kind kind = Kind::kCheck;
  std::string path;
  std::string data;
  std::int32_t version = kAnyVersion;
  // A new node is open to all, although the session has logged in.
  bool is_public = false;
};

// A session with an ensemble, for any thread. Paths lie below the chroot. A call waits for half the session timeout at
// most, and throws ErrorKind::kConnection, after which a write may have taken effect or not; or kAccess.
class Session {
 public:
  // Connects in the background. `on_event` is told of watches and of the connection, and must not use the session.
  explicit Session(Address address, std::function<void()> on_event = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Removes its ephemeral nodes, if it is connected. Later calls fail.
  void close();
  void await_connection();
  [[nodiscard]] bool is_connected() const;
  // It has expired, or is closed.
  [[nodiscard]] bool is_over() const;
  // These are known once it has been connected.
  [[nodiscard]] std::int64_t id() const;
  [[nodiscard]] std::chrono::milliseconds timeout() const;
  // This machine's IP address on the way to the servers.
  [[nodiscard]] std::string local_host() const;

  // Has later reads show all that any session has written by now.
  void sync();
  std::optional<Node> get(const std::string& path);
  std::vector<std::optional<Node>> get_all(const std::vector<std::string>& paths);
  // In order; none if there is no such node. With `watch`, their next change is an event.
  std::vector<std::string> children(const std::string& path, bool watch = false);
  // All or none. Gives the first step that found a node missing, present or at another version.
  [[nodiscard]] std::optional<std::size_t> attempt(const std::vector<Step>& steps);
  // Makes the node and its parents where they are missing. The chroot is always public.
  void make_path(const std::string& path, bool is_public);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap::zk
