#pragma once

#include <string>

#include "rowtap/error.h"

namespace rowtap {

// The message of the Error that `act` throws; "accepted" if there is none.
template <typename Act>
std::string refusal_of(const Act& act, ErrorKind kind = ErrorKind::kUsage) {
  try {
    act();
  } catch (const Error& error) {
    return error.kind() == kind ? error.what() : "an error of another kind";
  }
  return "accepted";
}

}  // namespace rowtap
