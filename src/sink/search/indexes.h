#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "sink/search/client.h"
#include "sink/search/holding.h"

// Requests about whole indexes. A name may be an alias of one index; one of several is an ErrorKind::kSink.
namespace rowtap::search {

std::optional<IndexIdentity> find_index(Client& client, const std::string& name);
// Those that exist.
std::map<std::string, IndexIdentity> find_indexes(Client& client, const std::set<std::string>& names);
// `settings` is a JSON object.
IndexIdentity find_or_create_index(Client& client, const std::string& name, std::string_view settings);

// Visits all documents that were written before the call, a page of hits at a time. Each has `_id`, `_version`, and
// the parts of `_source` that `source` selects. `visit` may use the client. An index that is not there has none.
void scan_index(Client& client, const std::string& name, const Json& source,
                const std::function<void(const Json& hits)>& visit);

}  // namespace rowtap::search
