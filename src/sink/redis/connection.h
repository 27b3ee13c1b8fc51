#pragma once

#include <memory>
#include <string>

#include "sink/redis/resp.h"
#include "sink/redis/transport.h"

struct redisReader;

namespace rowtap::redis {

// A connection that has logged in. It throws as Transport does, and is of no use after that.
class Connection {
 public:
  enum class Role : std::uint8_t { kMaster, kReplica, kSentinel, kClusterNode };

  Connection(const Endpoint& endpoint, const Address& address, const StopSignal& stop);

  // Encoded commands that the next flush() or read() sends.
  Buffer& outgoing() noexcept { return outgoing_; }
  void flush();
  // Adds to outgoing(), but sends long commands at once in place of copying them.
  void send(std::string_view commands);
  // The next reply, which may be an error.
  Reply read();
  // The next reply; an error is thrown.
  Reply read_success();
  // For when no other reply is due. An error is thrown.
  Reply call(Command command);
  // Throws the error: ErrorKind::kAccess or kConnection, since whatever Redis objects to may be mended there.
  [[noreturn]] void reject(const Reply& error) const;

  [[nodiscard]] const std::string& name() const noexcept { return transport_.name(); }
  [[nodiscard]] const Endpoint& endpoint() const noexcept { return endpoint_; }
  [[nodiscard]] Role role() const noexcept { return role_; }

 private:
  struct FreeReader {
    void operator()(redisReader* reader) const noexcept;
  };

  Endpoint endpoint_;
  Transport transport_;
  std::unique_ptr<redisReader, FreeReader> reader_;
  Buffer outgoing_;
  Role role_ = Role::kMaster;
};

}  // namespace rowtap::redis
