#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "state/pipe_record.h"

namespace rowtap {

// What `rowtap pipe skip` has told a pipe to pass over.
class Skips {
 public:
  explicit Skips(std::vector<ChangeName> wanted) noexcept : wanted_(std::move(wanted)) {}

  [[nodiscard]] bool empty() const noexcept { return wanted_.empty(); }
  // Whether it is one of them; it then counts as used.
  bool use(const ChangeName& name) {
    if (std::erase(wanted_, name) == 0) return false;
    used_.push_back(name);
    return true;
  }
  std::vector<ChangeName> take_used() noexcept { return std::exchange(used_, {}); }

 private:
  std::vector<ChangeName> wanted_;
  std::vector<ChangeName> used_;
};

}  // namespace rowtap
