#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sink/file_access.h"

namespace rowtap {

// What the file sink knows of its file, as of the last batch that took effect. No text holds a line feed.
struct FileState {
  std::string path;
  // NamedFile::identity()
  std::string identity;
  std::uint64_t length = 0;
  // Of the last 4 KiB before `length`.
  std::uint32_t tail_crc = 0;
  // Bytes behind `length` are the sink's own.
  bool is_writing = false;
  // The file is being renamed, to the name with `next_number`.
  bool is_rotating = false;
  // The file had contents when the sink came to it, so it is never deleted.
  bool holds_foreign = false;
  // When the sink first wrote to the file; zero if it has not.
  std::int64_t begun_millis = 0;
  // Rotated files from this number up to the next are wholly the sink's own.
  std::uint64_t oldest_number = 1;
  std::uint64_t next_number = 1;
  // Empty before the first batch.
  std::string checkpoint;
};

// The state's file: two slots that are overwritten in turn, so that a torn write leaves the state before it.
// docs/sinks.md gives the format.
class FileStateStore {
 public:
  explicit FileStateStore(std::string path) noexcept : path_(std::move(path)) {}

  // Call it first. Nothing if there is no file, or no sound slot. Throws ErrorKind::kState for a newer version.
  std::optional<FileState> read();
  [[nodiscard]] bool is_damaged() const noexcept { return file_.is_open() && serial_ == 0; }
  // Returns once it is on disk.
  void write(const FileState& state);

 private:
  std::string path_;
  NamedFile file_;
  // Zero until the file is known to be sound.
  std::size_t slot_bytes_ = 0;
  // Of the newest slot. Its parity is the slot's place.
  std::uint64_t serial_ = 0;
};

}  // namespace rowtap
