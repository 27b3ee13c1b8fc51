#pragma once

#include <functional>
#include <string>

#include "sink/search/document_plan.h"

namespace rowtap::search {

class Client;

// Adds the plan's fields that the index's mapping lacks. Those that it has stay as they are, so an index template's
// win. Throws a Refusal that names the column if one can't be mapped as it is configured.
void extend_mapping(Client& client, const std::string& index, const DocumentPlan& plan,
                    const std::function<void(const std::string&)>& on_warning);

}  // namespace rowtap::search
