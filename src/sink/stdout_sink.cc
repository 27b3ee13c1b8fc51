#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstring>
#include <mutex>

#include "base/fail.h"
#include "sink/message_format.h"
#include "sink/sinks.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBatchBytes = std::size_t{256} << 10;
constexpr auto kReaderTime = 60s;

// The process's standard output, which pipes take turns at.
class SharedOutput {
 public:
  void write(std::string_view lines, const StopSignal& abort) {
    std::unique_lock turn(mutex_, std::defer_lock);
    while (!turn.try_lock_for(50ms)) abort.throw_if_raised();
    while (!rest_of_line_.empty()) rest_of_line_.erase(0, write_some(rest_of_line_, abort));
    std::size_t done = 0;
    try {
      while (done < lines.size()) done += write_some(lines.substr(done), abort);
    } catch (...) {
      if (done > 0 && lines[done - 1] != '\n') rest_of_line_ = lines.substr(done, lines.find('\n', done) + 1 - done);
      throw;
    }
  }

 private:
  static bool is_file() noexcept {
    struct stat status {};
    return ::fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
  }

  // O_NONBLOCK would also change the descriptors of other processes. A pipe that polls as writable takes PIPE_BUF bytes
  // without blocking, and in one piece.
  [[nodiscard]] std::size_t write_some(std::string_view text, const StopSignal& abort) const {
    if (!is_file_) {
      text = text.substr(0, PIPE_BUF);
      if (const std::size_t end = text.rfind('\n'); end != std::string_view::npos) text = text.substr(0, end + 1);
      if (!abort.wait_for(STDOUT_FILENO, POLLOUT, kReaderTime)) {
        fail(ErrorKind::kIo, "the reader of standard output has taken nothing for {} seconds", kReaderTime.count());
      }
    }
    const ssize_t count = ::write(STDOUT_FILENO, text.data(), text.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno == EINTR || errno == EAGAIN) return 0;
    fail(ErrorKind::kIo, "can't write to standard output: {}",
         errno == EPIPE ? "its reader has gone" : std::strerror(errno));
  }

  std::timed_mutex mutex_;
  // What a failed write has left unsaid. It goes before any other line.
  std::string rest_of_line_;
  bool is_file_ = is_file();
};

class StdoutSink final : public Sink {
 public:
  StdoutSink(const MessageFormat& format, const SinkContext& context)
      : lines_(format, context), abort_(*context.abort) {}

  std::optional<std::string> open() override { return {}; }
  [[nodiscard]] bool keeps_checkpoint() const override { return false; }

  Room add(const Change& change) override {
    lines_.add_lines(change);
    return lines_.text().size() < kBatchBytes ? Room::kPlenty : Room::kNone;
  }

  void send(std::string_view /*checkpoint*/) override {
    static SharedOutput output;
    if (!lines_.text().empty()) output.write(lines_.text(), abort_);
    lines_.clear();
  }

  void confirm() override {}

 private:
  SinkMessages lines_;
  const StopSignal& abort_;
};

class StdoutSettings final : public SinkSettings {
 public:
  explicit StdoutSettings(MessageFormat format) noexcept : format_(std::move(format)) {}

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override {
    return std::make_unique<StdoutSink>(format_, context);
  }
  [[nodiscard]] std::string needs_whole_rows(const Table& /*table*/, bool /*ignores_case*/) const override {
    return why_whole_rows(format_);
  }
  [[nodiscard]] std::string target() const override { return "stdout"; }

 private:
  MessageFormat format_;
};

}  // namespace

std::shared_ptr<const SinkSettings> read_stdout_sink(Section& pipe) {
  if (pipe.required_text("sink").find(':') != std::string::npos) pipe.fail("sink", "nothing may follow stdout");
  return std::make_shared<StdoutSettings>(read_message_format(pipe));
}

}  // namespace rowtap
