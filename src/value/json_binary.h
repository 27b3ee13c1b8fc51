#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/server_version.h"

namespace rowtap {

// Appends the text of a document in MySQL's binary JSON format, as that server's SELECT prints it. The text is valid
// UTF-8. Throws ErrorKind::kCorrupt.
void append_json_text(Buffer& out, Bytes document, ServerVersion server);

// The same for `document` after the edits of a partial update. `edits` is the cell without its length prefix.
void append_edited_json_text(Buffer& out, Bytes document, Bytes edits, ServerVersion server);

}  // namespace rowtap
