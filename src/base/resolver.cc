#include "base/resolver.h"

#include <netdb.h>

#include <array>
#include <future>
#include <thread>

#include "base/fail.h"

namespace rowtap {
namespace {

struct Lookup {
  int error = 0;
  std::vector<std::string> addresses;
};

Lookup look_up(const std::string& host, int flags) {
  const addrinfo hints{.ai_flags = flags, .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  Lookup lookup{.error = ::getaddrinfo(host.c_str(), nullptr, &hints, &found)};
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    lookup.error =
        ::getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    if (lookup.error == 0) lookup.addresses.emplace_back(text.data());
  }
  if (found != nullptr) ::freeaddrinfo(found);
  return lookup;
}

}  // namespace

std::vector<std::string> resolve_host(const Endpoint& endpoint, std::chrono::milliseconds timeout,
                                      const StopSignal& stop) {
  if (Lookup numeric = look_up(endpoint.host, AI_NUMERICHOST); !numeric.addresses.empty()) return numeric.addresses;

  // getaddrinfo can't be interrupted, so it gets a thread that can be left behind.
  std::packaged_task<Lookup()> task([host = endpoint.host] { return look_up(host, 0); });
  std::future<Lookup> answer = task.get_future();
  std::thread(std::move(task)).detach();
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (answer.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    stop.throw_if_raised();
    if (std::chrono::steady_clock::now() >= deadline) {
      fail(ErrorKind::kConnection, "{}: looking up the host's name timed out; check DNS", endpoint.to_string());
    }
  }
  Lookup lookup = answer.get();
  if (lookup.addresses.empty()) {
    fail(ErrorKind::kConnection, "{}: can't look up the host: {}; check its name", endpoint.to_string(),
         ::gai_strerror(lookup.error));
  }
  return std::move(lookup.addresses);
}

}  // namespace rowtap
