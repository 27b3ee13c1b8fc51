#include <csignal>
#include <cstdio>
#include <exception>

#include "cli/check_command.h"
#include "cli/flags.h"
#include "rowtap/error.h"

namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

int report(const char* message, int status) {
  std::fprintf(stderr, "rowtap: error: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    rowtap::cli::Program program;
    rowtap::cli::add_check_command(program);
    return program.run(argc, argv);
  } catch (const rowtap::Error& error) {
    return report(error.what(), error.kind() == rowtap::ErrorKind::kUsage ? kWrongUsage : kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}
