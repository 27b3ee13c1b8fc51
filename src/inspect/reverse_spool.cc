#include "inspect/reverse_spool.h"

#include <array>

namespace rowtap {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{1} << 20;
constexpr std::size_t kSizeBytes = sizeof(std::uint64_t);

void append_size(Buffer& out, std::uint64_t size) { out.append(std::as_bytes(std::span(&size, 1))); }

}  // namespace

void ReverseSpool::push(std::string_view piece) {
  block_.append(piece);
  append_size(block_, piece.size());
  if (block_.size() < kBlockBytes) return;
  append_size(block_, block_.size());
  if (!file_.is_open()) file_ = File::temporary();
  file_.write_at(file_bytes_, block_.bytes());
  file_bytes_ += block_.size();
  block_.clear();
}

void ReverseSpool::drain(const std::function<bool(std::string_view)>& write) {
  Buffer reversed;
  for (;;) {
    reversed.clear();
    while (!block_.empty()) {
      const std::size_t end = block_.size() - kSizeBytes;
      const std::size_t start = end - load<std::uint64_t>(block_.data() + end);
      reversed.append(block_.text().substr(start, end - start));
      block_.truncate(start);
    }
    if (!write(reversed.text()) || file_bytes_ == 0) return;

    std::array<char, kSizeBytes> size_bytes{};
    file_.read_at(file_bytes_ - kSizeBytes, size_bytes);
    const auto size = load<std::uint64_t>(size_bytes.data());
    file_bytes_ -= kSizeBytes + size;
    char* const room = block_.reserve(size);
    file_.read_at(file_bytes_, {room, size});
    block_.commit(room + size);
  }
}

}  // namespace rowtap
