#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sink/search/document_plan.h"

namespace rowtap::search {

class Client;

// The `_source` of each document as it is now, byte for byte; nothing for one that is not there.
std::vector<std::optional<std::string>> read_sources(Client& client, std::span<const DocumentName> names);

}  // namespace rowtap::search
