// A whole binlog: any bytes give a script that has its closing lines, and perhaps an error.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "inspect/mysqlbinlog/print_logs.h"
#include "rowtap/error.h"

namespace {

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

bool ends_with(int descriptor, std::string_view text) {
  std::string end(text.size(), '\0');
  const off_t start = ::lseek(descriptor, 0, SEEK_END) - std::ssize(text);
  return ::pread(descriptor, end.data(), end.size(), start) == std::ssize(end) && end == text;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int log = ::memfd_create("binlog", 0);
  static const int script = ::memfd_create("script", 0);
  if (::ftruncate(log, 0) != 0 || ::pwrite(log, data, size, 0) != static_cast<ssize_t>(size)) std::abort();

  // No file can be made there, so LOAD DATA leaves none behind.
  rowtap::mysqlbinlog::Options options{.logs = {path_of(log)},
                                       .result_file = path_of(script),
                                       .local_load = "/dev/null",
                                       .force_read = true,
                                       .verbosity = 2};
  for (const bool with_extras : {false, true}) {
    if (with_extras) {
      options.tables = rowtap::TableFilter({}, {"zz_marks"});
      options.renames = {{"app", "a_longer_name"}};
      options.column_names = true;
    }
    try {
      rowtap::Warnings silence;
      rowtap::mysqlbinlog::print_logs(options, silence);
    } catch (const rowtap::Error& error) {
      if (*error.what() == '\0') std::abort();
    }
    if (!ends_with(script, "PSEUDO_SLAVE_MODE=0*/;\n")) std::abort();
  }
  return 0;
}
