#include <limits>

#include "base/words.h"
#include "sink/file_output.h"
#include "sink/message_format.h"
#include "sink/sinks.h"

namespace rowtap {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
// Batches that are in flight together share one commit, which costs two syncs.
constexpr std::size_t kBatchesInFlight = 4;

struct FileOptions {
  std::string path;
  MessageFormat format;
  std::uint64_t rotate_bytes = std::numeric_limits<std::uint64_t>::max();
  std::chrono::milliseconds rotate_age = std::chrono::milliseconds::max();
  std::optional<std::uint64_t> kept_files;
};

class FileSink final : public Sink {
 public:
  FileSink(FileOptions options, SinkContext context)
      : options_(std::move(options)), context_(std::move(context)), lines_(options_.format, context_) {}

  std::optional<std::string> open() override {
    file_ = std::make_unique<OutputFile>(options_.path, context_.state_path, options_.kept_files, context_.on_warning);
    if (file_->checkpoint().empty()) return {};
    return file_->checkpoint();
  }

  [[nodiscard]] bool keeps_checkpoint() const override { return true; }
  [[nodiscard]] std::size_t most_in_flight() const override { return kBatchesInFlight; }

  Room add(const Change& change) override {
    lines_.add_lines(change);
    const std::size_t size = lines_.text().size();
    if (size >= 2 * kBatchBytes) return Room::kNone;
    const std::uint64_t before = file_->size() < options_.rotate_bytes ? file_->size() : 0;
    return size >= kBatchBytes || before + size >= options_.rotate_bytes ? Room::kLow : Room::kPlenty;
  }

  void send(std::string_view checkpoint) override {
    if (!lines_.text().empty()) {
      rotate_if_due();
      file_->append(lines_.text());
      lines_.clear();
    }
    uncommitted_ = checkpoint;
  }

  void confirm() override {
    if (uncommitted_) file_->commit(*uncommitted_);
    uncommitted_.reset();
  }

  void tend() override {
    file_->rest();
    rotate_if_due();
  }

 private:
  void rotate_if_due() {
    if (file_->size() < options_.rotate_bytes && file_->age() < options_.rotate_age) return;
    confirm();
    file_->rotate();
  }

  FileOptions options_;
  SinkContext context_;
  SinkMessages lines_;
  std::unique_ptr<OutputFile> file_;
  // The checkpoint of the last batch that was sent, until it is committed.
  std::optional<std::string> uncommitted_;
};

class FileSettings final : public SinkSettings {
 public:
  explicit FileSettings(FileOptions options) noexcept : options_(std::move(options)) {}

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override {
    return std::make_unique<FileSink>(options_, std::move(context));
  }
  [[nodiscard]] std::string needs_whole_rows(const Table& /*table*/, bool /*ignores_case*/) const override {
    return why_whole_rows(options_.format);
  }
  [[nodiscard]] bool has_local_checkpoint() const override { return true; }
  [[nodiscard]] std::string target() const override { return "file:" + options_.path; }

 private:
  FileOptions options_;
};

std::string read_path(const std::string& url, const Section& pipe) {
  const std::size_t colon = url.find(':');
  std::string path = colon == std::string::npos ? "" : url.substr(colon + 1);
  if (path.starts_with("//")) {
    path.erase(0, 2);
    if (!path.starts_with('/'))
      pipe.fail("sink", "write file:relative/path, or file:///absolute/path with three slashes");
  }
  if (printable(path) != path) pipe.fail("sink", "the path holds a control code");
  const std::string name = path.substr(path.rfind('/') + 1);
  if (name.empty() || name == "." || name == "..") pipe.fail("sink", "name a file, as in file:audit.jsonl");
  return real_path(pipe.resolve_path(path));
}

}  // namespace

std::shared_ptr<const SinkSettings> read_file_sink(const std::string& url, Section& pipe) {
  FileOptions options{read_path(url, pipe), read_message_format(pipe)};
  const auto size = pipe.bytes("rotate_size");
  const auto age = pipe.duration("rotate_age");
  options.kept_files = pipe.integer("keep_files", 1, std::numeric_limits<std::int32_t>::max());
  if (size && *size < 1024) pipe.fail("rotate_size", "it must be at least 1KiB; leave it out for no limit");
  if (age && *age < std::chrono::seconds(1))
    pipe.fail("rotate_age", "it must be at least 1s; leave it out for no limit");
  if (options.kept_files && !size && !age) pipe.fail("keep_files", "it needs rotate_size or rotate_age");
  options.rotate_bytes = size.value_or(options.rotate_bytes);
  options.rotate_age = age.value_or(options.rotate_age);
  return std::make_shared<FileSettings>(std::move(options));
}

}  // namespace rowtap
