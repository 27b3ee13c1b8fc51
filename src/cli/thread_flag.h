#pragma once

#include <cstdint>

#include "cli/flags.h"
#include "cli/format_flags.h"
#include "inspect/parallel_printer.h"

namespace rowtap::cli {

// --threads
class ThreadFlag {
 public:
  void add_to(Flags& command);

  // Whether to print in parallel. Tells of a format that can't be. Throws ErrorKind::kUsage.
  [[nodiscard]] bool applies_to(const FormatFlags& format) const;
  [[nodiscard]] bool asks_for_several() const noexcept { return count_ > 1; }
  // To standard output. `format` must outlive the result.
  [[nodiscard]] ParallelPrinting printing(const FormatFlags& format) const;

 private:
  std::uint32_t count_ = 1;
};

}  // namespace rowtap::cli
