#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pipe/sink.h"
#include "sink/redis/checkpoint.h"
#include "sink/redis/connection.h"
#include "sink/redis/entry.h"

namespace rowtap::redis {

// One Redis or a Cluster, taking batches of writes. It throws as Sink does, and is of no use after that.
class Store {
 public:
  virtual ~Store() = default;

  // Shuts out earlier writers.
  virtual Checkpoint claim() = 0;
  [[nodiscard]] virtual std::size_t most_in_flight() const noexcept = 0;

  virtual void add(const Write& write, std::size_t change_index) = 0;
  [[nodiscard]] virtual std::size_t batch_bytes() const noexcept = 0;
  // Finishes the batch before, and starts this one.
  virtual void send(std::string_view position, const Notes& notes) = 0;
  virtual void finish() = 0;
  // How many batches are known to have taken effect.
  [[nodiscard]] virtual std::uint64_t finished() const noexcept = 0;

  // These are for when no batch is on its way.

  // Throws ErrorKind::kConnection if the checkpoint is not as it was left.
  virtual void verify() = 0;
  virtual std::vector<Connection*> masters() = 0;
  virtual void unlink(const std::vector<std::string>& keys) = 0;
  virtual void erase_notes(const Notes& notes) = 0;
  // Whether keys can move between masters, so that one scan of each may miss some.
  [[nodiscard]] virtual bool moves_keys() const noexcept = 0;
};

// Connects, and finds out what is there. The address and context must outlive the store.
std::unique_ptr<Store> open_store(const Address& address, const std::string& checkpoint_key,
                                  const SinkContext& context);

}  // namespace rowtap::redis
