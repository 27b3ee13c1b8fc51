#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/server_version.h"

namespace rowtap::sql {

// An expression that gives MySQL's binary JSON `document` again, with the types that its text would lose: decimals,
// times, binary strings, unsigned integers, and doubles to the last bit. Throws ErrorKind::kCorrupt, or kUnsupported
// for a type that no expression gives on `server`.
void append_json_expression(Buffer& out, Bytes document, ServerVersion server);

}  // namespace rowtap::sql
