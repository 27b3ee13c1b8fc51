#include "rowtap/change.h"

namespace rowtap {

std::string_view to_string(Operation operation) noexcept {
  switch (operation) {
    case Operation::kInsert:
      return "insert";
    case Operation::kUpdate:
      return "update";
    case Operation::kDelete:
      return "delete";
    case Operation::kTruncate:
      return "truncate";
    case Operation::kDdl:
      return "ddl";
    case Operation::kStatement:
      return "statement";
    case Operation::kRead:
      return "read";
  }
  return {};
}

}  // namespace rowtap
