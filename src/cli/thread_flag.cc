#include "cli/thread_flag.h"

#include "base/fail.h"
#include "cli/print_stream.h"
#include "cli/report.h"

namespace rowtap::cli {

void ThreadFlag::add_to(Flags& command) {
  command.number("--threads", count_, "Decode on 1 to 64 threads, for the same output (default: 1)");
}

bool ThreadFlag::applies_to(const FormatFlags& format) const {
  constexpr std::uint32_t kMostThreads = 64;
  if (count_ == 0 || count_ > kMostThreads) fail(ErrorKind::kUsage, "--threads takes 1 to {}", kMostThreads);
  const std::string& name = format.format();
  if (count_ == 1 || (name != "canal-json" && name != "sql" && name != "table")) return count_ > 1;
  report(fmt::format("--format {} runs on one thread, as what it prints depends on the transactions before", name));
  return false;
}

ParallelPrinting ThreadFlag::printing(const FormatFlags& format) const {
  return {.threads = count_,
          .make_writer = [&format](Warnings::Listener listener) { return format.writer(std::move(listener)); },
          .write = print_text,
          .is_abandoned = reader_is_gone,
          .on_warning = FormatFlags::report_warning};
}

}  // namespace rowtap::cli
