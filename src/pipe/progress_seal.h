#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipe/transform.h"

namespace rowtap {

// A snapshot's progress holds keys of rows, and goes to the sink with the checkpoint. Where the pipe hashes columns, it
// is encrypted under the same secret.
class ProgressSeal {
 public:
  // `transform` may be null.
  explicit ProgressSeal(const TransformSettings* transform);

  // Empty text stays empty.
  [[nodiscard]] std::string seal(const std::string& progress) const;
  // Nothing if it was sealed under a secret that the pipe no longer has.
  [[nodiscard]] std::optional<std::string> open(const std::string& stored) const;

 private:
  std::vector<std::string> secrets_;
};

}  // namespace rowtap
