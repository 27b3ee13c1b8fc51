#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rowtap {

// Druid hides a password with an RSA private key, and the public one gives it back. Both arguments are base64. Nothing
// if they don't belong together.
std::optional<std::string> reveal_druid_password(std::string_view public_key, std::string_view hidden);

}  // namespace rowtap
