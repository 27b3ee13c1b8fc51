#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/input.h"
#include "base/warnings.h"
#include "binlog/event_source.h"

namespace rowtap {

// The events of binlog or relay log files, one file after another, each as far as it has been written.
class FileSource final : public EventSource {
 public:
  // `warnings` must outlive this.
  FileSource(std::vector<std::string> paths, Warnings& warnings);

  // A zero `wait` gives kIdle where a pipe is empty; any other waits for as long as it takes.
  Status next(std::chrono::milliseconds wait) override;

  [[nodiscard]] const std::string& path() const noexcept { return paths_[opened_ - 1]; }

 private:
  // How the last file ended, to tell whether the next one follows it.
  struct Ending {
    std::string name;
    bool in_use = false;
    bool closed = false;
    std::string announced_successor;
    std::uint32_t opened_at = 0;
    std::uint32_t closed_at = 0;
  };

  [[nodiscard]] Bytes ordinary_event() const noexcept;
  Status next_of_any_kind(std::chrono::milliseconds wait);
  Status read(bool may_wait);
  void open_next_file();
  void read_magic();
  bool fill(std::size_t count);
  void consume(std::size_t count) noexcept;
  Status read_event(const Event& header);
  Status read_payload_part();
  void require_plausible_size(const Event& header) const;
  void end_inside_event();
  [[nodiscard]] bool follows_previous_file(const Event& format_description) const;
  Status report_gap();
  [[nodiscard]] Bytes ahead() const noexcept { return buffer_.bytes().subspan(consumed_); }

  std::vector<std::string> paths_;
  Warnings* warnings_;
  std::size_t opened_ = 0;

  std::unique_ptr<Input> input_;
  Buffer buffer_;
  std::size_t consumed_ = 0;
  // Of the next event in the unpacked file, which in a relay log is not the cursor's position.
  std::uint64_t offset_ = 0;
  std::uint32_t last_end_position_ = 0;
  Ending current_;
  std::optional<Ending> previous_;
  bool gap_reported_ = false;

  // A compressed transaction can be a gigabyte, so it is passed on in parts.
  std::uint64_t payload_bytes_left_ = 0;
  std::uint32_t payload_checksum_ = 0;
  std::uint32_t payload_size_ = 0;
};

}  // namespace rowtap
