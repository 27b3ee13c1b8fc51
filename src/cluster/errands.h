#pragma once

#include <functional>
#include <string>

#include "admin/http.h"
#include "admin/status.h"
#include "cluster/term.h"

// Commands reach a source's leader through ZooKeeper, so nodes need no way to each other. Each is done at most once.
namespace rowtap::cluster {

// Returns and throws what the leader's ServiceControl::command() did, or ErrorKind::kConnection.
std::string send_errand(zk::Session& session, const Layout& layout, const std::string& source,
                        const PipeCommand& command);

// Answers those that wait for a source to which `term_of` gives a term, and has the next one be the session's event.
void run_errands(zk::Session& session, const Layout& layout, const std::function<Term*(const std::string&)>& term_of,
                 const std::function<HttpReply(const HttpRequest&)>& answer);

}  // namespace rowtap::cluster
