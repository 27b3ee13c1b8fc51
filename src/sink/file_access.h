#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.h"

namespace rowtap {

// An open file whose failures throw ErrorKind::kIo and name it.
class NamedFile {
 public:
  NamedFile() = default;
  // `flags` are those of open(2).
  NamedFile(std::string path, int flags);

  [[nodiscard]] bool is_open() const noexcept { return file_.is_open(); }
  [[nodiscard]] struct stat status() const;
  [[nodiscard]] std::uint64_t size() const { return static_cast<std::uint64_t>(status().st_size); }
  // Tells it from a later file at the same path, also after a restart of the machine.
  [[nodiscard]] std::string identity() const;
  [[nodiscard]] bool is_still_at_its_path() const;
  // Fewer bytes at the file's end.
  [[nodiscard]] std::string read_at(std::uint64_t offset, std::size_t count) const;

  // False if another has the lock.
  [[nodiscard]] bool try_lock() const;
  // Returns how much was written.
  [[nodiscard]] std::size_t write_some(std::string_view bytes) const;
  void write(std::string_view bytes) const;
  void seek(std::uint64_t offset) const;
  void truncate(std::uint64_t size) const;
  void sync() const;

 private:
  void check(bool succeeded, std::string_view action) const;

  std::string path_;
  File file_;
};

// An absolute path without symbolic links, whether or not the file exists. It stays as it is if it can't be followed.
std::string real_path(const std::string& path);
// Makes the creation, removal or renaming of `path` outlast a power loss.
void sync_directory_of(const std::string& path);
void create_directory_of(const std::string& path);
void rename_file(const std::string& from, const std::string& to);

}  // namespace rowtap
