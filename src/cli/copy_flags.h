#pragma once

#include "cli/flags.h"
#include "rowtap/snapshot_options.h"

namespace rowtap::cli {

// The flags that snapshot and tail --snapshot share.
class CopyFlags {
 public:
  void add_to(Flags& command);

  [[nodiscard]] bool given() const;
  // With a listener that shows the progress on standard error.
  [[nodiscard]] CopyOptions options() const;

 private:
  std::string where_;
  std::uint32_t rows_per_second_ = 0;
  std::uint32_t chunk_rows_ = 0;
};

}  // namespace rowtap::cli
