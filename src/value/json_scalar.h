#pragma once

// The text of the JSON values that MySQL spells in its own way. These throw ErrorKind::kCorrupt.

#include <cstdint>

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/server_version.h"

namespace rowtap {

void append_json_double(Buffer& out, double number, ServerVersion server);

// `sql_type` is the column type's number in the protocol.
void append_json_opaque(Buffer& out, std::uint8_t sql_type, Bytes bytes);

}  // namespace rowtap
