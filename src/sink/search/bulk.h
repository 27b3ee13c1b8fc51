#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sink/search/document_plan.h"
#include "sink/search/versions.h"

namespace rowtap::search {

class Client;

struct Write {
  DocumentName name;
  Version version = 0;
  // Empty for a deletion.
  std::string source;
  // For a source, to name the column that is refused.
  std::shared_ptr<const DocumentPlan> plan;
};

// Writes that have not taken effect, each by its place in the list.
struct BulkOutcome {
  struct Conflict {
    std::size_t write;
    // The document's, which is higher.
    Version held;
  };
  struct Rejection {
    std::size_t write;
    // It has no value of the row.
    std::string reason;
  };

  std::vector<Conflict> conflicts;
  std::vector<Rejection> rejections;
};

// Sends writes, no two of which are of one document, in requests of about `request_bytes`. What a busy server turns
// away is sent again for as long as it takes some. It may leave writes unsent once one is rejected.
BulkOutcome send_bulk(Client& client, std::span<const Write> writes, std::size_t request_bytes);

}  // namespace rowtap::search
