#include "base/input.h"

#include <algorithm>
#include <vector>

#include "base/fail.h"
#include "base/file.h"
#include "base/unpacker.h"

namespace rowtap {
namespace {

class FileInput final : public Input {
 public:
  explicit FileInput(File file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> into) override {
    if (!sniffed_) sniff();
    if (unpacker_) return read_packed(into);
    if (ahead_.empty()) return file_.read(into);
    const std::size_t count = as_text(ahead_).copy(into.data(), into.size());
    ahead_ = ahead_.subspan(count);
    return count;
  }

  bool ready() override { return !ahead_.empty() || file_.ready(); }

 private:
  // A pipe can't be rewound, so the bytes that tell the format are kept for the first read.
  void sniff() {
    std::size_t size = 0;
    while (size < 4) {
      const std::size_t count = file_.read(std::span(storage_).subspan(size));
      if (count == 0) break;
      size += count;
    }
    const std::string_view start(storage_.data(), size);
    if (start.starts_with("\x1f\x8b")) unpacker_ = make_unpacker(Packing::kGzip);
    // The second is a skippable frame, which pzstd puts first.
    if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18")) {
      unpacker_ = make_unpacker(Packing::kZstd);
    }
    ahead_ = as_bytes(start);
    sniffed_ = true;
  }

  std::size_t read_packed(std::span<char> into) {
    for (;;) {
      if (const std::size_t count = unpacker_->unpack(ahead_, into); count > 0) return count;
      if (!ahead_.empty()) continue;
      ahead_ = as_bytes({storage_.data(), file_.read(storage_)});
      if (!ahead_.empty()) continue;
      if (!unpacker_->complete()) fail(ErrorKind::kCorrupt, "the compressed file is cut short");
      return 0;
    }
  }

  File file_;
  std::vector<char> storage_ = std::vector<char>(std::size_t{64} << 10);
  Bytes ahead_;
  bool sniffed_ = false;
  std::unique_ptr<Unpacker> unpacker_;
};

}  // namespace

std::unique_ptr<Input> open_input(const std::string& path) { return std::make_unique<FileInput>(File::open(path)); }

}  // namespace rowtap
