#pragma once

#include <string>

#include "cluster/term.h"

namespace rowtap::cluster {

// For a pipe that last ran under another source: makes its record one of the term's, unless that source's leader may
// still run it. `digest` is this node's Offer::digest.
bool move_record(zk::Session& session, const Layout& layout, Term& term, const std::string& pipe,
                 const std::string& old_source, const std::string& digest);

}  // namespace rowtap::cluster
