#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rowtap {

// The options in Kafka's sasl.jaas.config: `some.LoginModule required username="a" password='b';`. None if it is
// malformed, or has an escape other than those of a backslash and of quotes.
std::map<std::string, std::string> parse_jaas_options(std::string_view text);

}  // namespace rowtap
