#include "capture/spool.h"

#include <algorithm>

namespace rowtap {
namespace {

constexpr std::size_t kParkedBytes = std::size_t{64} << 10;

}  // namespace

void Spool::spill() {
  if (memory_.empty()) return;
  if (!file_.is_open()) file_ = File::temporary();
  file_.write_at(spilled_bytes_, memory_.bytes());
  spilled_bytes_ += memory_.size();
  memory_.clear();
}

void Spool::truncate(std::uint64_t size) {
  spilled_bytes_ = std::min(spilled_bytes_, size);
  memory_.truncate(size - spilled_bytes_);
}

void Spool::clear() {
  truncate(0);
  memory_.shrink_to(2 * most_in_memory_);
  if (!file_.is_open()) return;
  file_ = File();
  read_back_ = Buffer();
}

void Spool::park() {
  if (memory_.size() > kParkedBytes) spill();
  memory_.shrink_to(memory_.size());
}

Bytes Spool::read_from(std::uint64_t offset) {
  if (offset >= spilled_bytes_) return memory_.bytes().subspan(offset - spilled_bytes_);
  const auto read = [&](std::size_t count) {
    read_back_.clear();
    char* const room = read_back_.reserve(count);
    file_.read_at(offset, {room, count});
    read_back_.commit(room + count);
  };
  const auto end_of_record_at = [&](std::size_t at) {
    return at + sizeof(Record) + load<Record>(read_back_.data() + at).size;
  };
  read(std::min<std::uint64_t>(kStepBytes, spilled_bytes_ - offset));
  if (const std::size_t first_end = end_of_record_at(0); first_end > read_back_.size()) read(first_end);
  std::size_t whole = 0;
  while (whole + sizeof(Record) <= read_back_.size() && end_of_record_at(whole) <= read_back_.size()) {
    whole = end_of_record_at(whole);
  }
  return read_back_.bytes().first(whole);
}

}  // namespace rowtap
