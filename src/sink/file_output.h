#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sink/file_state.h"

namespace rowtap {

// A file of lines that, whenever the process or the machine dies, is reopened as it was at some commit(). It deletes
// nothing that it did not write. Failures throw ErrorKind::kIo, and after one it is only good for destroying.
class OutputFile {
 public:
  using Warn = std::function<void(const std::string&)>;

  // Opens and locks the file, and cuts it back. `kept_files` counts rotated ones; nothing keeps them all.
  OutputFile(std::string path, std::string state_path, std::optional<std::uint64_t> kept_files, Warn warn);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Takes back what is not committed.
  ~OutputFile();

  // Whether the file at `main_path` may rotate to `path`, or set bytes aside there.
  static bool is_side_file(std::string_view path, const std::string& main_path);

  // Of the last commit; empty if there was none.
  [[nodiscard]] const std::string& checkpoint() const noexcept { return state_.checkpoint; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  // Since the first line that it wrote to this file; zero if there is none.
  [[nodiscard]] std::chrono::milliseconds age() const;

  void append(std::string_view lines);
  void commit(const std::string& checkpoint);

  // These need all to be committed.
  void rotate();
  // Notices what another program has done to the file, and notes that what follows the last line is not its own.
  void rest();

 private:
  [[nodiscard]] FileState state_for_path(std::optional<FileState> stored) const;
  [[nodiscard]] bool has_moved_here(const FileState& state) const;
  void attach(FileState next);
  [[nodiscard]] NamedFile open_locked() const;
  void set_aside(const NamedFile& file, std::uint64_t start) const;
  [[nodiscard]] bool is_undisturbed() const;
  void follow_disturbance();
  void take_back();
  void mark_writing(bool is_writing);
  void store(FileState next);
  [[nodiscard]] std::string rotated_path(std::uint64_t number) const;
  [[nodiscard]] std::uint64_t highest_number_in_use() const;
  void delete_old_files();

  std::string path_;
  std::optional<std::uint64_t> kept_files_;
  Warn warn_;
  FileStateStore store_;
  // As stored.
  FileState state_;
  NamedFile file_;
  // With what is not committed.
  std::uint64_t size_ = 0;
  bool lacks_line_end_ = false;
};

}  // namespace rowtap
