#pragma once

#include <string>

#include "schema/schema_edit.h"

namespace rowtap {

struct StoredLabel {
  std::string text;  // UTF-8
  // The server may have stored something else.
  bool doubtful = false;
};

// What the server makes of an ENUM or SET label on its way from the client's character set through the connection's to
// the column's. `charset` is the column's; null if it is not known.
StoredLabel build_label(const Literal& literal, const TypeSpec& type, const Charset* charset,
                        const StatementContext& context);

}  // namespace rowtap
