#pragma once

#include <string>
#include <string_view>

namespace rowtap {

class Charset;

// Valid UTF-8 `text` as it reads back from a column in `charset`: with a question mark for each character it lacks.
std::string as_stored_in(const Charset& charset, std::string_view text);

}  // namespace rowtap
