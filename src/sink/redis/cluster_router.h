#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sink/redis/connection.h"

namespace rowtap::redis {

inline constexpr std::size_t kSlotCount = 16384;

std::size_t slot_of(std::string_view key) noexcept;

// Takes commands on one key each to the Cluster's masters, and follows MOVED and ASK. It throws as Connection does.
class ClusterRouter {
 public:
  // Gets each command's number, counted by add(), and its last reply, which may be an error.
  using Listener = std::function<void(std::size_t, Reply, const Connection&)>;

  // Sees each connection before it is used; may be empty.
  using Greeter = std::function<void(Connection&)>;

  // The address and the signal must outlive it.
  ClusterRouter(std::unique_ptr<Connection> seed, const Address& address, const StopSignal& stop, Greeter greet);

  // Append one command to what this returns.
  Buffer& add(std::string_view key);
  [[nodiscard]] std::size_t bytes() const noexcept { return text_.size(); }
  [[nodiscard]] std::string_view key_of(std::size_t number) const noexcept;
  // Runs what was added. A key's commands take effect in their order, though some may do so twice.
  void run(const Listener& listener);

  // Asks which master has which slots.
  void refresh();
  // Tells masters apart; the same for two slots on one.
  [[nodiscard]] std::size_t owner_of(std::size_t slot) const noexcept { return owners_[slot]; }
  // Those that have slots.
  [[nodiscard]] const std::vector<std::size_t>& owners() const noexcept { return masters_; }
  // Those too that are getting their first.
  std::vector<Connection*> all_masters();

 private:
  struct Node {
    Endpoint endpoint;
    std::unique_ptr<Connection> connection;
  };
  // Its key and then its command lie in text_.
  struct Request {
    std::size_t start = 0;
    std::size_t key_size = 0;
    std::size_t node = 0;
    bool asks = false;
  };
  // The keys to try again, each with the node that an ASK has named for it.
  using Detours = std::unordered_map<std::string_view, std::optional<std::size_t>>;

  std::size_t node_at(Endpoint endpoint, const Connection& informant);
  Connection& connection_to(std::size_t node);
  void read_slots(Connection& informant);
  void dispatch(const std::vector<std::size_t>& numbers, const Detours& detours);
  std::vector<std::size_t> collect(const std::vector<std::size_t>& numbers, Detours& detours, const Listener& listener);

  const Address* address_;
  const StopSignal* stop_;
  Greeter greet_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> owners_;
  std::vector<std::size_t> masters_;
  Buffer text_;
  std::vector<Request> requests_;
};

}  // namespace rowtap::redis
