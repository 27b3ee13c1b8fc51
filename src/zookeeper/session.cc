#include "zookeeper/session.h"

#include <algorithm>
#include <span>

#include "base/fail.h"
#include "zookeeper/link.h"

namespace rowtap::zk {
namespace {

// It outlives a caller that has given up waiting.
struct Answer {
  std::optional<int> code;
  Node node;
  std::vector<std::string> children;
  std::vector<zoo_op_result_t> results;
};
using SharedAnswer = std::shared_ptr<Answer>;

// Takes back the share that a request has handed to the client.
SharedAnswer settle(const void* ticket, int code) {
  const std::unique_ptr<const SharedAnswer> share(static_cast<const SharedAnswer*>(ticket));
  (*share)->code = code;
  return *share;
}

void take_node(int code, const char* data, int size, const Stat* stat, const void* ticket) {
  const SharedAnswer answer = settle(ticket, code);
  if (code != ZOK) return;
  answer->node = {size > 0 ? std::string(data, size) : "", stat->version, stat->ephemeralOwner, stat->mzxid};
}

void take_children(int code, const String_vector* names, const void* ticket) {
  const SharedAnswer answer = settle(ticket, code);
  if (code == ZOK) answer->children.assign(names->data, names->data + names->count);
}

bool is_conflict(int code) { return code == ZNONODE || code == ZNODEEXISTS || code == ZBADVERSION; }

}  // namespace

class Session::Impl {
 public:
  Impl(Address given, std::function<void()> on_event) : address(std::move(given)), link(address, std::move(on_event)) {}

  // Sends `count` requests before it waits for any. Each answer is ZOK or a conflict.
  std::vector<SharedAnswer> ask(std::size_t count, const std::string& subject,
                                const std::function<int(zhandle_t*, std::size_t, const SharedAnswer* ticket)>& send) {
    const Link::Clock::time_point deadline = Link::Clock::now() + link.timeout() / 2;
    Link::Lock lock = link.lock();
    std::vector<SharedAnswer> answers;
    do {
      zhandle_t* const handle = link.handle(lock, deadline);
      if (handle == nullptr) fail_for(link.is_over() ? ZSESSIONEXPIRED : ZOPERATIONTIMEOUT, subject);
      if (count == 0) break;
      auto ticket = std::make_unique<SharedAnswer>(answers.emplace_back(std::make_shared<Answer>()));
      if (const int code = send(handle, answers.size() - 1, ticket.get()); code != ZOK) fail_for(code, subject);
      (void)ticket.release();  // NOLINT(bugprone-unused-return-value): the completion frees it.
      link.wake();
    } while (answers.size() < count);
    for (const SharedAnswer& answer : answers) {
      link.await(lock, deadline, [&] { return answer->code || link.is_over(); });
      const int code = answer->code.value_or(ZOPERATIONTIMEOUT);
      if (code != ZOK && !is_conflict(code)) fail_for(code, subject);
    }
    return answers;
  }

  // With whole paths.
  std::optional<std::size_t> attempt(const std::vector<Step>& steps) {
    std::vector<zoo_op_t> operations(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) encode(steps[i], operations[i]);
    const SharedAnswer answer =
        ask(1, steps.back().path, [&](zhandle_t* handle, std::size_t, const SharedAnswer* ticket) {
          (*ticket)->results.resize(steps.size());
          return ::zoo_amulti(
              handle, static_cast<int>(steps.size()), operations.data(), (*ticket)->results.data(),
              [](int code, const void* own) { settle(own, code); }, ticket);
        }).front();
    if (answer->code == ZOK) return std::nullopt;
    const auto failed = std::ranges::find_if(answer->results, is_conflict, &zoo_op_result_t::err);
    return std::min<std::size_t>(failed - answer->results.begin(), steps.size() - 1);
  }

  // With whole paths.
  std::vector<std::optional<Node>> get_all(const std::vector<std::string>& paths) {
    std::vector<std::optional<Node>> nodes;
    // In parts, so that neither the time limit nor the server's queue bounds their number.
    constexpr std::size_t kAtOnce = 100;
    for (std::span rest(paths); !rest.empty(); rest = rest.subspan(std::min(kAtOnce, rest.size()))) {
      const auto send = [&](zhandle_t* handle, std::size_t i, const SharedAnswer* ticket) {
        return ::zoo_aget(handle, rest[i].c_str(), 0, take_node, ticket);
      };
      for (const SharedAnswer& answer : ask(std::min(kAtOnce, rest.size()), rest.front(), send)) {
        nodes.push_back(answer->code == ZOK ? std::optional(std::move(answer->node)) : std::nullopt);
      }
    }
    return nodes;
  }

  const Address address;
  Link link;

 private:
  void encode(const Step& step, zoo_op_t& operation) const {
    const char* const path = step.path.c_str();
    const auto size = static_cast<int>(step.data.size());
    if (step.kind == Step::Kind::kCheck) return ::zoo_check_op_init(&operation, path, step.version);
    if (step.kind == Step::Kind::kDelete) return ::zoo_delete_op_init(&operation, path, step.version);
    if (step.kind == Step::Kind::kSet) {
      return ::zoo_set_op_init(&operation, path, step.data.data(), size, step.version, nullptr);
    }
    ::zoo_create_op_init(&operation, path, step.data.data(), size,
                         step.is_public || address.user.empty() ? &ZOO_OPEN_ACL_UNSAFE : &ZOO_CREATOR_ALL_ACL,
                         step.kind == Step::Kind::kCreate ? ZOO_PERSISTENT : ZOO_EPHEMERAL, nullptr, 0);
  }

  [[noreturn]] void fail_for(int code, const std::string& subject) const {
    const std::string name = "ZooKeeper at " + address.to_string();
    if (code == ZNOAUTH || code == ZAUTHFAILED || code == ZINVALIDACL || code == ZSESSIONCLOSEDREQUIRESASLAUTH) {
      fail(ErrorKind::kAccess, "{} denies access to {}; check the user and the password", name, subject);
    }
    if (code == ZSESSIONEXPIRED || code == ZCLOSING) fail(ErrorKind::kConnection, "{}: the session has ended", name);
    fail(ErrorKind::kConnection, "{}: {}; check that most of its servers are up and can be reached", name,
         code == ZOPERATIONTIMEOUT ? "no answer" : ::zerror(code));
  }
};

Session::Session(Address address, std::function<void()> on_event)
    : impl_(std::make_unique<Impl>(std::move(address), std::move(on_event))) {}

Session::~Session() = default;

void Session::close() { impl_->link.close(); }
void Session::await_connection() { impl_->ask(0, {}, {}); }
bool Session::is_connected() const { return impl_->link.is_connected(); }
bool Session::is_over() const { return impl_->link.is_over(); }
std::int64_t Session::id() const { return impl_->link.id(); }
std::chrono::milliseconds Session::timeout() const { return impl_->link.timeout(); }
std::string Session::local_host() const { return impl_->link.local_host(); }

void Session::sync() {
  impl_->ask(1, "/", [](zhandle_t* handle, std::size_t, const SharedAnswer* ticket) {
    return ::zoo_async(
        handle, "/", [](int code, const char*, const void* own) { settle(own, code); }, ticket);
  });
}

std::optional<Node> Session::get(const std::string& path) { return std::move(get_all({path}).front()); }

std::vector<std::optional<Node>> Session::get_all(const std::vector<std::string>& paths) {
  std::vector<std::string> whole = paths;
  for (std::string& path : whole) path.insert(0, impl_->address.chroot);
  return impl_->get_all(whole);
}

std::vector<std::string> Session::children(const std::string& path, bool watch) {
  const std::string whole = impl_->address.chroot + path;
  const auto send = [&](zhandle_t* handle, std::size_t, const SharedAnswer* ticket) {
    return ::zoo_aget_children(handle, whole.c_str(), watch ? 1 : 0, take_children, ticket);
  };
  std::vector<std::string> names = std::move(impl_->ask(1, whole, send).front()->children);
  std::ranges::sort(names);
  return names;
}

std::optional<std::size_t> Session::attempt(const std::vector<Step>& steps) {
  std::vector<Step> whole = steps;
  for (Step& step : whole) step.path.insert(0, impl_->address.chroot);
  return impl_->attempt(whole);
}

// From the end backwards, as the session may have no rights to the parents that exist.
void Session::make_path(const std::string& path, bool is_public) {
  const std::string& chroot = impl_->address.chroot;
  std::vector<Step> missing;
  for (std::string part = chroot + path; !part.empty() && !impl_->get_all({part}).front();) {
    missing.push_back(
        {.kind = Step::Kind::kCreate, .path = part, .is_public = is_public || part.size() <= chroot.size()});
    part.resize(part.rfind('/'));
  }
  // Another session may be quicker.
  for (; !missing.empty(); missing.pop_back()) (void)impl_->attempt({missing.back()});
}

}  // namespace rowtap::zk
