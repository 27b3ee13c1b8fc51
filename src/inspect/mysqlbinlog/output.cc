#include "inspect/mysqlbinlog/output.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/fail.h"

namespace rowtap::mysqlbinlog {
namespace {

constexpr std::size_t kWriteBytes = std::size_t{64} << 10;

}  // namespace

Output::Output(const std::string& path)
    : name_(path.empty() ? "standard output" : path),
      file_(path.empty() ? ::dup(STDOUT_FILENO)
                         : ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0640)) {
  if (!file_.is_open()) fail(ErrorKind::kIo, "can't create {}: {}; check --result-file", name_, std::strerror(errno));
}

void Output::write(std::string_view text) {
  if (waiting_.size() + text.size() > kWriteBytes) flush();
  if (text.size() > kWriteBytes) return write_through(text);
  waiting_.append(text);
}

void Output::flush() {
  // Emptied first, so that no part is written twice after a failure.
  const std::string_view text = waiting_.text();
  waiting_.clear();
  write_through(text);
}

void Output::write_through(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t count = ::write(file_.descriptor(), text.data(), text.size());
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    if (count >= 0 || errno == EINTR) continue;
    if (errno == EPIPE) throw ReaderGone{};
    if (errno != EAGAIN) fail(ErrorKind::kIo, "can't write to {}: {}", name_, std::strerror(errno));
    pollfd room{file_.descriptor(), POLLOUT, 0};
    ::poll(&room, 1, -1);
  }
}

void HeldText::spill() {
  if (!file_.is_open()) file_ = File::temporary();
  file_.write_at(spilled_bytes_, memory_.bytes());
  spilled_bytes_ += memory_.size();
  memory_.clear();
}

void HeldText::move_to(Output& output) {
  if (spilled_bytes_ != 0) [[unlikely]] {
    std::string block(16 * kWriteBytes, '\0');
    for (std::uint64_t offset = 0; offset < spilled_bytes_; offset += block.size()) {
      block.resize(std::min<std::uint64_t>(block.size(), spilled_bytes_ - offset));
      file_.read_at(offset, block);
      output.write(block);
    }
    file_ = {};
    spilled_bytes_ = 0;
  }
  output.write(memory_.text());
  memory_.clear();
  memory_.shrink_to(2 * kMemoryBytes);
}

}  // namespace rowtap::mysqlbinlog
