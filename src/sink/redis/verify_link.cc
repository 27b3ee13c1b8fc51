#include "sink/redis/verify_link.h"

#include <utility>

namespace rowtap::redis {

VerifyLink::VerifyLink(const Address& address, const std::string& checkpoint_key, const SinkContext& context)
    : store_(open_store(address, checkpoint_key, context)), master_(store_->masters().front()) {
  if (!address.master_name.empty()) sentinels_.emplace(address, context);
  if (master_->role() == Connection::Role::kClusterNode) {
    router_.emplace(std::make_unique<Connection>(master_->endpoint(), address, *context.abort), address, *context.abort,
                    nullptr);
  }
}

Buffer& VerifyLink::add(std::string_view key) {
  if (router_) return router_->add(key);
  ++added_;
  return master_->outgoing();
}

void VerifyLink::run(const ClusterRouter::Listener& listener) {
  if (router_) return router_->run(listener);
  const std::size_t count = std::exchange(added_, 0);
  for (std::size_t number = 0; number < count; ++number) listener(number, master_->read(), *master_);
}

Reply VerifyLink::call(std::string_view key, Command command) {
  Reply result;
  append_command(add(key), command);
  run([&](std::size_t, Reply reply, const Connection& node) {
    if (reply.is_error()) node.reject(reply);
    result = std::move(reply);
  });
  return result;
}

void VerifyLink::scan(std::string_view glob, std::string_view type,
                      const std::function<void(const std::vector<Reply>&)>& visit) {
  for (Connection* master : store_->masters()) {
    std::string cursor = "0";
    do {
      const Reply page = master->call({"SCAN", cursor, "MATCH", glob, "COUNT", "1000", "TYPE", type});
      cursor = page[0].text;
      visit(page[1].items);
    } while (cursor != "0");
  }
}

void VerifyLink::require_master() {
  if (sentinels_) sentinels_->require_master(master_->endpoint());
}

}  // namespace rowtap::redis
