#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/server_version.h"

namespace rowtap {

class Charset;

// MariaDB's old_mode, which is not logged, can make the name utf8 stand for utf8mb4.
inline bool utf8_may_be_utf8mb4(const ServerVersion& server) { return server.is_mariadb_from(100601); }

// The bytes for valid UTF-8 `text` in `charset`, which is not a wide one; nothing if it lacks a character.
std::optional<std::string> encode(std::string_view text, const Charset& charset);

// Valid UTF-8 `text` as it reads back from a column in `charset`: with a question mark for each character it lacks.
std::string as_stored_in(const Charset& charset, std::string_view text);

// What the bytes that stand for `text` in `from` mean in `to`; nothing if that can't be told. Null stands for a
// character set that is not known.
std::optional<std::string> reread(const std::string& text, const Charset* from, const Charset* to);

}  // namespace rowtap
