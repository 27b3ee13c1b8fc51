#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowtap {

// An option's name or keyword value as it is compared: in lower case, with - for _.
std::string option_spelling(std::string_view text);

std::string_view without_blanks(std::string_view text);

// Empty parts are kept.
std::vector<std::string_view> split_at(char separator, std::string_view text);

// Text from a server, made safe for a terminal: control codes and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

// `name`, for use in a statement.
std::string quoted_name(std::string_view name);

}  // namespace rowtap
