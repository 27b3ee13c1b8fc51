#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rowtap {

class Charset;

// Valid UTF-8 `text` as it reads back from a column in `charset`: with a question mark for each character it lacks.
std::string as_stored_in(const Charset& charset, std::string_view text);

// What the bytes that stand for `text` in `from` mean in `to`; nothing if that can't be told. Null stands for a
// character set that is not known.
std::optional<std::string> reread(const std::string& text, const Charset* from, const Charset* to);

}  // namespace rowtap
