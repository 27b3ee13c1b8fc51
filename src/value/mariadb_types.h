#pragma once

#include <cstddef>

#include "base/buffer.h"
#include "base/bytes.h"

namespace rowtap {

inline constexpr std::size_t kAddressTextRoom = 48;

// These write a logged cell, which lacks its trailing zero bytes, as the server prints it, into kAddressTextRoom
// bytes at `out`, and return the end. They throw ErrorKind::kCorrupt if the cell is too long.
char* write_uuid(char* out, Bytes cell);
char* write_inet4(char* out, Bytes cell);
char* write_inet6(char* out, Bytes cell);

// Appends the contents of a COMPRESSED column's cell, which may be at most `max_bytes`. Throws ErrorKind::kCorrupt.
void append_uncompressed_cell(Buffer& out, Bytes cell, std::size_t max_bytes);

}  // namespace rowtap
