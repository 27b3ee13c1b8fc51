#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sink/redis/cluster_router.h"
#include "sink/redis/sentinels.h"
#include "sink/redis/store.h"

namespace rowtap::redis {

// Takes commands on one key each to one Redis or a Cluster alike, and claims nothing. It throws as Connection does.
class VerifyLink {
 public:
  // The address and the context must outlive it.
  VerifyLink(const Address& address, const std::string& checkpoint_key, const SinkContext& context);

  // As ClusterRouter's.
  Buffer& add(std::string_view key);
  void run(const ClusterRouter::Listener& listener);
  // For when nothing was added. An error is thrown.
  Reply call(std::string_view key, Command command);

  // Visits the keys of a type that match, a page at a time.
  void scan(std::string_view glob, std::string_view type, const std::function<void(const std::vector<Reply>&)>& visit);

  [[nodiscard]] bool is_cluster() const noexcept { return router_.has_value(); }
  // Throws ErrorKind::kConnection if the Sentinels name another master by now.
  void require_master();

 private:
  // Only for its connections.
  std::unique_ptr<Store> store_;
  std::optional<Sentinels> sentinels_;
  std::optional<ClusterRouter> router_;
  Connection* master_;
  std::size_t added_ = 0;
};

}  // namespace rowtap::redis
