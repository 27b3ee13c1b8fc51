#include "cluster/errands.h"

#include <thread>

#include "admin/routes.h"
#include "base/fail.h"
#include "base/random_id.h"
#include "cluster/forms.h"

namespace rowtap::cluster {
namespace {

using namespace std::chrono_literals;
using Kind = zk::Step::Kind;

// An errand's node is at version 0 while it waits, 1 once it is taken, and 2 with its answer.
constexpr std::int32_t kWaiting = 0;
constexpr std::int32_t kTaken = 1;
// Enough for a sink to be left and a rewind to be found.
constexpr auto kLongestWork = 60s;

std::optional<Errand> await_answer(zk::Session& session, const std::string& path, const std::string& source) {
  // A failover may come first.
  const auto vacancy_ends = lease_time() + 2 * session.timeout();
  for (const auto end = vacancy_ends + kLongestWork; lease_time() < end; std::this_thread::sleep_for(20ms)) {
    const std::optional<zk::Node> node = session.get(path);
    if (!node) break;
    if (node->version > kTaken) return errand_from_json(node->data, path + " in ZooKeeper");
    if (node->version == kWaiting && lease_time() >= vacancy_ends &&
        !session.attempt({{.kind = Kind::kDelete, .path = path, .version = kWaiting}})) {
      fail(ErrorKind::kServer, "no node leads the source {}, so nothing was done; rowtap status shows the nodes",
           source);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string send_errand(zk::Session& session, const Layout& layout, const std::string& source,
                        const PipeCommand& command) {
  const HttpRequest request = command_request(command);
  const std::string path = layout.commands() + '/' + random_id();
  std::optional<Errand> answer;
  std::string doubt = "its leader has not answered";
  try {
    (void)session.attempt({{Kind::kCreateEphemeral, path, to_json(Errand{source, request.path, request.body})}});
    answer = await_answer(session, path, source);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kConnection) throw;
    doubt = error.what();
  }
  try {
    (void)session.attempt({{Kind::kDelete, path}});
  } catch (const Error&) {
    // One that may still wait must not be done long after its sender was told otherwise.
    if (!answer) session.close();
  }
  if (answer) return result_from({.status = answer->status, .body = answer->body});
  fail(ErrorKind::kConnection, "it is not known whether the command was done, as {}. Look at rowtap status", doubt);
}

void run_errands(zk::Session& session, const Layout& layout, const std::function<Term*(const std::string&)>& term_of,
                 const std::function<HttpReply(const HttpRequest&)>& answer) {
  for (const std::string& name : session.children(layout.commands(), true)) {
    const std::string path = layout.commands() + '/' + name;
    const std::optional<zk::Node> node = session.get(path);
    if (!node || node->version != kWaiting || node->owner == 0) continue;
    Errand errand = errand_from_json(node->data, path + " in ZooKeeper");
    const Term* term = term_of(errand.source);
    if (term == nullptr || session.attempt({term->epoch_check(), {Kind::kSet, path, node->data, kWaiting}})) continue;
    HttpReply reply = answer({.method = "POST", .path = errand.path, .body = errand.body});
    errand.status = reply.status;
    errand.body = std::move(reply.body);
    (void)session.attempt({{Kind::kSet, path, to_json(errand), kTaken}});
  }
}

}  // namespace rowtap::cluster
