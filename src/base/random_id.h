#pragma once

#include <fmt/core.h>

#include <random>
#include <string>

namespace rowtap {

// 16 hexadecimal digits.
inline std::string random_id() {
  std::random_device chance;
  return fmt::format("{:08x}{:08x}", chance(), chance());
}

}  // namespace rowtap
