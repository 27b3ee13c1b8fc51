#include "base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/fail.h"

namespace rowtap {
namespace {

std::string temporary_directory() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

[[noreturn]] void fail_temporary(std::string_view action, int error) {
  fail(ErrorKind::kIo,
       "can't {} the temporary file in {} that holds a large transaction: {}; set TMPDIR to a "
       "writable directory with room for it",
       action, temporary_directory(), std::strerror(error));
}

}  // namespace

File::~File() {
  if (is_open()) ::close(descriptor_);
}

File File::open(const std::string& path) {
  File file(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) {
    fail(ErrorKind::kIo, "{}: can't open it: {}; check the path and its permissions", path, std::strerror(errno));
  }
  return file;
}

File File::temporary() {
  std::string path = temporary_directory() + "/rowtap-XXXXXX";
  File file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) fail_temporary("create", errno);
  ::unlink(path.c_str());
  return file;
}

std::size_t File::read(std::span<char> into) const {
  for (;;) {
    const ssize_t count = ::read(descriptor_, into.data(), into.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) fail(ErrorKind::kIo, "can't read it: {}", std::strerror(errno));
  }
}

bool File::ready() const noexcept {
  pollfd watched{descriptor_, POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

void File::read_at(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t count = ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail_temporary("read", count == 0 ? EIO : errno);
    into = into.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

void File::write_at(std::uint64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_temporary("write", errno);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

}  // namespace rowtap
