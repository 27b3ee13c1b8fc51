#include "cli/print_stream.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFlushBytes = std::size_t{64} << 10;

// False if nobody reads any more.
bool flush(MessageWriter& lines) {
  for (std::string_view rest = lines.text(); !rest.empty();) {
    const ssize_t count = ::write(STDOUT_FILENO, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EPIPE || errno == ECONNRESET) {
      return false;
    } else if (errno == EAGAIN) {
      pollfd output{STDOUT_FILENO, POLLOUT, 0};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      throw Error(ErrorKind::kIo, std::string("can't write to standard output: ") + std::strerror(errno));
    }
  }
  lines.clear();
  return true;
}

// So that a closed pipe ends a stream that has nothing to write.
bool reader_is_gone() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return ::poll(&output, 1, 0) > 0;
}

template <typename Stream>
bool print_all(Stream& stream, MessageWriter& lines) {
  while (!stream.ended()) {
    std::span<const Change> changes;
    try {
      // Lines wait for company only while more is ready.
      changes = stream.read(lines.text().empty() ? 200ms : 0ms);
    } catch (...) {
      flush(lines);
      throw;
    }
    for (const Change& change : changes) {
      try {
        lines.append(change);
      } catch (...) {
        flush(lines);
        throw;
      }
      if (lines.text().size() >= kFlushBytes && !flush(lines)) return false;
    }
    if (changes.empty() && (lines.text().empty() ? reader_is_gone() : !flush(lines))) return false;
  }
  return flush(lines);
}

}  // namespace

bool print_stream(ChangeStream& stream, MessageWriter& lines) { return print_all(stream, lines); }

bool print_stream(Snapshot& snapshot, MessageWriter& lines) { return print_all(snapshot, lines); }

}  // namespace rowtap::cli
