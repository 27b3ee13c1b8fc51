#include "state/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/fail.h"
#include "base/file.h"
#include "state/disk_file.h"

namespace rowtap {

PrivateFile::PrivateFile(std::string path, bool replaces) : path_(std::move(path)), replaces_(replaces) {
  refuse_what_is_there();
}

PrivateFile::~PrivateFile() {
  if (!draft_path_.empty()) ::unlink(draft_path_.c_str());
}

void PrivateFile::refuse_what_is_there() const {
  struct stat old {};
  if (::lstat(path_.c_str(), &old) != 0) return;
  if (!S_ISREG(old.st_mode)) fail(ErrorKind::kUsage, "{} is not a plain file; choose another --output", path_);
  if (!replaces_) {
    fail(ErrorKind::kUsage, "{} exists, so nothing was written; pass --overwrite, or choose another --output", path_);
  }
}

void PrivateFile::write(const std::string& text) {
  std::string name = path_ + ".XXXXXX";
  const File draft(::mkostemp(name.data(), O_CLOEXEC));
  if (!draft.is_open())
    fail(ErrorKind::kIo, "can't write {}: {}; choose another --output", path_, std::strerror(errno));
  draft_path_ = std::move(name);
  const DiskFile contents(draft_path_, DiskFile::Mode::kWrite);
  contents.write_at(0, as_bytes(text));
  struct stat old {};
  if (::lstat(path_.c_str(), &old) == 0 && old.st_uid != ::geteuid() &&
      ::fchown(draft.descriptor(), old.st_uid, old.st_gid) != 0) {
    fail(ErrorKind::kIo, "can't keep the owner of {}: {}; run this as that user or root", path_, std::strerror(errno));
  }
  contents.sync();
}

void PrivateFile::publish() const {
  refuse_what_is_there();
  if (std::rename(draft_path_.c_str(), path_.c_str()) != 0) {
    fail(ErrorKind::kIo, "can't write {}: {}; choose another --output", path_, std::strerror(errno));
  }
}

}  // namespace rowtap
