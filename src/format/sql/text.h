#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"

// Text, names and comments in SQL. A client splits a script by its own idea of the character set and of backslashes,
// so nothing here depends on either, and nothing holds a control code.
namespace rowtap::sql {

// Valid UTF-8 without a backslash, a control code, or a character that reorders or breaks a line.
bool is_plain(std::string_view text) noexcept;

// x'6869'
void append_hex(Buffer& out, std::string_view bytes);
// 'it''s', for plain text.
void append_quoted(Buffer& out, std::string_view text);
// Any bytes, in quotes if they are plain.
void append_bytes(Buffer& out, std::string_view bytes);
// Valid UTF-8, as text.
void append_utf8(Buffer& out, std::string_view text);

// The start of UTF-8 `text` in a comment, beside a literal that can't be read.
void append_hint(Buffer& out, std::string_view text);
// A line of comment.
void append_comment(Buffer& out, std::string_view text);

// Quoted, for a session with ANSI_QUOTES. A statement with a name that is not plain needs append_prepared().
std::string identifier(std::string_view name);

// Lines that run `statement`, whatever bytes it holds, and end with its EXECUTE.
void append_prepared(Buffer& out, std::string_view statement);

}  // namespace rowtap::sql
