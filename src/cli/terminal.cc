#include "cli/terminal.h"

#include <unistd.h>

#include "cli/source_flags.h"

namespace rowtap::cli {
namespace {

bool takes_escapes(int descriptor) { return ::isatty(descriptor) != 0 && environment_variable("TERM") != "dumb"; }

}  // namespace

bool shows_color() { return takes_escapes(STDOUT_FILENO) && !environment_variable("NO_COLOR"); }

bool shows_progress() { return takes_escapes(STDERR_FILENO); }

}  // namespace rowtap::cli
