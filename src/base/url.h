#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "rowtap/server_address.h"

// Parts of the addresses of any kind of server.
namespace rowtap {

// With %XX for all that could mean something in a URL.
std::string percent_encoded(std::string_view text);

// Reads HOST or HOST:PORT, with an IPv6 address in brackets. `require` must throw if what it is given does not hold.
// No problem quotes the text, which may be part of a password.
Endpoint parse_endpoint(std::string_view text, std::uint16_t usual_port,
                        const std::function<void(bool holds, std::string_view problem)>& require);

}  // namespace rowtap
