#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace rowtap {

// A file of the service's own. Failures throw ErrorKind::kIo, and name the path and the remedy.
class DiskFile {
 public:
  enum class Mode : std::uint8_t {
    kRead,
    kWrite,  // Also makes it, for the owner alone.
  };

  DiskFile() noexcept = default;
  DiskFile(std::string path, Mode mode);
  DiskFile(DiskFile&& other) noexcept { *this = std::move(other); }
  DiskFile& operator=(DiskFile&& other) noexcept;
  ~DiskFile();

  [[nodiscard]] bool is_open() const noexcept { return descriptor_ >= 0; }
  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] std::uint64_t size() const;

  // Reads less only at the file's end.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> into) const;
  void write_at(std::uint64_t offset, Bytes bytes) const;
  void truncate(std::uint64_t size) const;
  void sync() const;
  // False if another holds it. The lock ends with this object, or with the process.
  [[nodiscard]] bool try_lock() const;

 private:
  std::string path_;
  int descriptor_ = -1;
};

// With its parents; the last one for the owner alone.
void make_directory(const std::string& path);
// A file, or a directory with all in it. It need not exist.
void remove_path(const std::string& path);

}  // namespace rowtap
