#pragma once

#include <string_view>

#include "base/buffer.h"

// JSON cells as -v shows them. `scratch` is overwritten. Both throw ErrorKind::kCorrupt.
namespace rowtap::mysqlbinlog {

void put_json(Buffer& out, Bytes document, Buffer& scratch);

// A partial update, as nested calls such as JSON_REPLACE(@2, '$.a', 1) around `column`.
void put_json_edits(Buffer& out, Bytes edits, std::string_view column, Buffer& scratch);

}  // namespace rowtap::mysqlbinlog
