#include "admin/sockets.h"

#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "base/fail.h"

namespace rowtap {
namespace {

constexpr int kBacklog = 128;
constexpr std::string_view kSocketName = "admin.sock";

File stream_socket(int family) { return File(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

std::string with_port(const std::string& host, std::string_view port) {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

std::string port_of(const File& socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXSERV> port{};
  ::getsockname(socket.descriptor(), address, &size);
  ::getnameinfo(address, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return port.data();
}

// `action` is bind or connect.
int at_path(int (*action)(int, const sockaddr*, socklen_t), const File& socket, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return action(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

}  // namespace

TcpListener listen_on_tcp(const std::string& host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int lookup = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  int error = 0;
  // A taken address ends the search, or two services on `localhost` would each get one of its addresses.
  for (const addrinfo* address = found; address != nullptr && error != EADDRINUSE; address = address->ai_next) {
    File socket = stream_socket(address->ai_family);
    const int on = 1;
    if (socket.is_open() && ::setsockopt(socket.descriptor(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        ::bind(socket.descriptor(), address->ai_addr, address->ai_addrlen) == 0 &&
        ::listen(socket.descriptor(), kBacklog) == 0) {
      std::string name = with_port(host, port_of(socket));
      return {std::move(socket), std::move(name)};
    }
    error = errno;
  }
  fail(ErrorKind::kIo, "can't listen on {}: {}; set admin.listen to another address, or to \"off\"",
       with_port(host, std::to_string(port)), lookup != 0 ? ::gai_strerror(lookup) : std::strerror(error));
}

AdminSocketPath::AdminSocketPath(const std::string& data_dir)
    : full_(fmt::format("{}/{}", data_dir, kSocketName)), usable_(full_) {
  if (full_.size() < sizeof(sockaddr_un::sun_path)) return;
  directory_ = File(::open(data_dir.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!directory_.is_open()) fail(ErrorKind::kIo, "{}: can't open it: {}", data_dir, std::strerror(errno));
  usable_ = fmt::format("/proc/self/fd/{}/{}", directory_.descriptor(), kSocketName);
}

File AdminSocketPath::listen() const {
  remove();
  File socket = stream_socket(AF_UNIX);
  // Nobody can connect before listen(), so the mode is set in time.
  if (!socket.is_open() || at_path(::bind, socket, usable_) != 0 || ::chmod(usable_.c_str(), 0600) != 0 ||
      ::listen(socket.descriptor(), kBacklog) != 0) {
    fail(ErrorKind::kIo, "{}: can't listen there: {}", full_, std::strerror(errno));
  }
  return socket;
}

void AdminSocketPath::remove() const noexcept { ::unlink(usable_.c_str()); }

int AdminSocketPath::connect_error() const {
  const File socket = stream_socket(AF_UNIX);
  return socket.is_open() && at_path(::connect, socket, usable_) == 0 ? 0 : errno;
}

}  // namespace rowtap
