#pragma once

#include <string>
#include <string_view>

namespace rowtap {

// Replaces ${NAME} and ${NAME:-default} from the environment; $${ is a literal ${. A value that lands in the user or
// password of a URL is percent-encoded, so that it is read back unchanged. Throws ErrorKind::kUsage.
std::string expand_variables(std::string_view text);

}  // namespace rowtap
