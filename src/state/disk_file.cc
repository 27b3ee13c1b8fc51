#include "state/disk_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/fail.h"

namespace rowtap {
namespace {

[[noreturn]] void fail_to(std::string_view action, const std::string& path, int error) {
  const bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  fail(ErrorKind::kIo, "{}: can't {} it: {}; {}", path, action, std::strerror(error),
       is_full ? "the disk is full, so make room" : "check the path, its permissions and the disk");
}

}  // namespace

DiskFile::DiskFile(std::string path, Mode mode)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_CLOEXEC | (mode == Mode::kRead ? O_RDONLY : O_RDWR | O_CREAT), 0600)) {
  if (!is_open()) fail_to("open", path_, errno);
}

DiskFile& DiskFile::operator=(DiskFile&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

DiskFile::~DiskFile() {
  if (is_open()) ::close(descriptor_);
}

std::uint64_t DiskFile::size() const {
  struct stat facts {};
  if (::fstat(descriptor_, &facts) != 0) fail_to("examine", path_, errno);
  return static_cast<std::uint64_t>(facts.st_size);
}

std::size_t DiskFile::read_at(std::uint64_t offset, std::span<char> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const ssize_t count =
        ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to("read", path_, errno);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

void DiskFile::write_at(std::uint64_t offset, Bytes bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        ::pwrite(descriptor_, bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_to("write", path_, errno);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void DiskFile::truncate(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail_to("shorten", path_, errno);
}

void DiskFile::sync() const {
  if (::fdatasync(descriptor_) != 0) fail_to("sync", path_, errno);
}

bool DiskFile::try_lock() const {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail_to("lock", path_, errno);
  return false;
}

void make_directory(const std::string& path) {
  std::error_code error;
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  if (error) fail_to("make", path, error.value());
}

void remove_path(const std::string& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) fail_to("remove", path, error.value());
}

}  // namespace rowtap
