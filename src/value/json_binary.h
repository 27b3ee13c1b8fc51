#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/server_version.h"

namespace rowtap {

// Arrays and objects may be nested this deep. The servers stop at 100.
inline constexpr unsigned kMaxJsonDepth = 256;
// The text of a document that is not empty is at most this many times its size.
inline constexpr unsigned kMaxJsonGrowth = 13;

// Appends the text of a document in MySQL's binary JSON format, as that server's SELECT prints it. The text is valid
// JSON in valid UTF-8 also where the server's is not: control codes are always escaped, and bytes of a string that are
// not UTF-8 become '?', which makes the result false. Throws ErrorKind::kCorrupt.
bool append_json_text(Buffer& out, Bytes document, ServerVersion server);

// The same for `document` after the edits of a partial update. `edits` is the cell without its length prefix.
bool append_edited_json_text(Buffer& out, Bytes document, Bytes edits, ServerVersion server);

// The edited document in the binary format, which keeps the types that its text loses.
void append_edited_json_document(Buffer& out, Bytes document, Bytes edits);

}  // namespace rowtap
