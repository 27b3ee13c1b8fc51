#include "sink/file_access.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/fail.h"

namespace rowtap {
namespace {

std::string directory_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

[[noreturn]] void fail_file(const std::string& path, std::string_view action) {
  const int error = errno;
  fail(ErrorKind::kIo, "{}: can't {}: {}{}", path, action, std::strerror(error),
       error == ENOSPC || error == EDQUOT ? "; make room, and the pipe goes on by itself" : "");
}

}  // namespace

NamedFile::NamedFile(std::string path, int flags)
    : path_(std::move(path)), file_(::open(path_.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)) {
  check(file_.is_open(), "open it");
}

void NamedFile::check(bool succeeded, std::string_view action) const {
  if (!succeeded) fail_file(path_, action);
}

struct stat NamedFile::status() const {
  struct stat status {};
  check(::fstat(file_.descriptor(), &status) == 0, "examine it");
  return status;
}

// Inode numbers are used again at once, and device numbers don't last.
std::string NamedFile::identity() const {
  struct statx extended {};
  const bool has_birth = ::statx(file_.descriptor(), "", AT_EMPTY_PATH, STATX_BTIME, &extended) == 0 &&
                         (extended.stx_mask & STATX_BTIME) != 0;
  const statx_timestamp birth = has_birth ? extended.stx_btime : statx_timestamp{};
  return fmt::format("{}@{}.{:09}", status().st_ino, birth.tv_sec, birth.tv_nsec);
}

bool NamedFile::is_still_at_its_path() const {
  const struct stat own = status();
  struct stat there {};
  return ::stat(path_.c_str(), &there) == 0 && there.st_dev == own.st_dev && there.st_ino == own.st_ino;
}

std::string NamedFile::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t done = 0;
  while (done < count) {
    const ssize_t more =
        ::pread(file_.descriptor(), bytes.data() + done, count - done, static_cast<off_t>(offset + done));
    if (more == 0) break;
    check(more > 0 || errno == EINTR, "read it");
    if (more > 0) done += static_cast<std::size_t>(more);
  }
  bytes.resize(done);
  return bytes;
}

bool NamedFile::try_lock() const {
  const bool locked = ::flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0;
  check(locked || errno == EWOULDBLOCK, "lock it");
  return locked;
}

std::size_t NamedFile::write_some(std::string_view bytes) const {
  const ssize_t count = ::write(file_.descriptor(), bytes.data(), bytes.size());
  check(count >= 0 || errno == EINTR, "write to it");
  return count < 0 ? 0 : static_cast<std::size_t>(count);
}

void NamedFile::write(std::string_view bytes) const {
  while (!bytes.empty()) bytes.remove_prefix(write_some(bytes));
}

void NamedFile::seek(std::uint64_t offset) const {
  check(::lseek(file_.descriptor(), static_cast<off_t>(offset), SEEK_SET) >= 0, "seek in it");
}

void NamedFile::truncate(std::uint64_t size) const {
  check(::ftruncate(file_.descriptor(), static_cast<off_t>(size)) == 0, "cut it back");
}

void NamedFile::sync() const { check(::fdatasync(file_.descriptor()) == 0, "write it to disk"); }

std::string real_path(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path real = path;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    real = std::filesystem::weakly_canonical(real, error);
    if (error) break;
    // That leaves a link to a file which has yet to be created.
    const std::filesystem::path linked = std::filesystem::read_symlink(real, error);
    if (error) return real;
    real = real.parent_path() / linked;
  }
  return path;
}

void sync_directory_of(const std::string& path) {
  const std::string name = directory_of(path);
  const File directory(::open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems can't sync a directory, and need not.
  if (!directory.is_open() || (::fsync(directory.descriptor()) != 0 && errno != EINVAL))
    fail_file(name, "write it to disk");
}

void create_directory_of(const std::string& path) {
  const std::string name = directory_of(path);
  if (::access(name.c_str(), F_OK) == 0 || errno != ENOENT || name == path) return;
  create_directory_of(name);
  if (::mkdir(name.c_str(), 0777) != 0 && errno != EEXIST) fail_file(name, "create it");
  sync_directory_of(name);
}

void rename_file(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_file(from, "rename it");
}

}  // namespace rowtap
