#include "zookeeper/link.h"

#include <netdb.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/fail.h"

namespace rowtap::zk {
namespace {

std::string numeric_host(const sockaddr* address, socklen_t size) {
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

// The client would give up all servers for one name that doesn't resolve, as that of a container which is down.
std::string resolved_servers(const Address& address) {
  std::string list;
  for (const Endpoint& server : address.servers) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (::getaddrinfo(server.host.c_str(), nullptr, &hints, &found) != 0) continue;
    for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
      list += fmt::format("{}{}:{}", list.empty() ? "" : ",", numeric_host(one->ai_addr, one->ai_addrlen), server.port);
    }
    ::freeaddrinfo(found);
  }
  if (list.empty()) fail(ErrorKind::kConnection, "ZooKeeper at {}: no host's name resolves", address.to_string());
  return list;
}

}  // namespace

Link::Link(const Address& address, std::function<void()> on_event)
    : on_event_(on_event ? std::move(on_event) : [] {}),
      login_(address.user.empty() ? "" : address.user + ':' + address.password),
      wake_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      timeout_(address.session_timeout) {
  const auto watcher = [](zhandle_t*, int, int, const char*, void* self) { static_cast<Link*>(self)->on_event_(); };
  if (wake_.descriptor() >= 0) {
    handle_ =
        ::zookeeper_init2(resolved_servers(address).c_str(), watcher, static_cast<int>(address.session_timeout.count()),
                          nullptr, this, ZOO_NO_LOG_CLIENTENV, [](const char*) {});
  }
  if (handle_ == nullptr) fail(ErrorKind::kConnection, "can't start ZooKeeper's client: {}", std::strerror(errno));
  thread_ = std::thread([this] { drive(); });
}

void Link::close() {
  std::call_once(closing_, [this] {
    is_over_ = true;
    wake();
    thread_.join();
    const Lock held = lock();
    is_connected_ = false;
    ::zookeeper_close(std::exchange(handle_, nullptr));
    changed_.notify_all();
  });
}

zhandle_t* Link::handle(Lock& lock, Clock::time_point deadline) {
  const auto is_ready = [this] { return is_connected_ && ::zoo_state(handle_) == ZOO_CONNECTED_STATE; };
  return await(lock, deadline, [&] { return is_over_ || is_ready(); }) && !is_over_ ? handle_ : nullptr;
}

void Link::wake() const { ::eventfd_write(wake_.descriptor(), 1); }

std::string Link::local_host() const {
  const Lock held = lock();
  return local_host_;
}

void Link::drive() {
  for (Lock held = lock(); !is_over_;) {
    int socket = -1;
    int interest = 0;
    timeval patience{};
    if (::zookeeper_interest(handle_, &socket, &interest, &patience) != ZOK) {
      socket = -1;
      patience = {0, 10'000};
    }
    note_state(socket);

    held.unlock();
    const int wanted =
        ((interest & ZOOKEEPER_READ) != 0 ? POLLIN : 0) | ((interest & ZOOKEEPER_WRITE) != 0 ? POLLOUT : 0);
    std::array<pollfd, 2> watched{{{socket, static_cast<short>(wanted), 0}, {wake_.descriptor(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), static_cast<int>(patience.tv_sec * 1000 + patience.tv_usec / 1000));
    eventfd_t ignored = 0;
    ::eventfd_read(wake_.descriptor(), &ignored);
    held.lock();

    const int seen = watched[0].revents;
    ::zookeeper_process(handle_, ((seen & (POLLIN | POLLERR | POLLHUP)) != 0 ? ZOOKEEPER_READ : 0) |
                                     ((seen & (POLLOUT | POLLHUP)) != 0 ? ZOOKEEPER_WRITE : 0));
    note_state(socket);
  }
}

void Link::note_state(int socket) {
  const bool is_connected = ::zoo_state(handle_) == ZOO_CONNECTED_STATE;
  if (is_connected && !is_connected_) {
    id_ = ::zoo_client_id(handle_)->client_id;
    timeout_ = std::chrono::milliseconds(::zoo_recv_timeout(handle_));
    sockaddr_storage own{};
    socklen_t size = sizeof own;
    if (::getsockname(socket, reinterpret_cast<sockaddr*>(&own), &size) == 0) {
      local_host_ = numeric_host(reinterpret_cast<sockaddr*>(&own), size);
    }
    // The client repeats it on each later connection.
    if (const std::string login = std::exchange(login_, {}); !login.empty()) {
      ::zoo_add_auth(handle_, "digest", login.data(), static_cast<int>(login.size()), nullptr, nullptr);
    }
  }
  const bool has_ended = ::is_unrecoverable(handle_) != ZOK && !is_over_.exchange(true);
  if (is_connected_.exchange(is_connected) != is_connected || has_ended) on_event_();
  changed_.notify_all();
}

}  // namespace rowtap::zk
