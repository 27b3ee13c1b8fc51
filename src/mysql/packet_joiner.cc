#include "mysql/packet_joiner.h"

#include <cstring>

#include "base/fail.h"

namespace rowtap {
namespace {

constexpr std::size_t kHeaderSize = 4;
constexpr std::size_t kFullPacket = 0xffffff;
// Small enough to be decoded while it is still in the cache. It also bounds what joining a packet has to move.
constexpr std::size_t kReadSize = std::size_t{256} << 10;
constexpr std::size_t kKeptCapacity = std::size_t{4} << 20;

}  // namespace

std::span<char> PacketJoiner::room() {
  message_ = {};
  buffer_.erase_front(start_);
  start_ = 0;
  if (joined_ + kHeaderSize + kReadSize <= kKeptCapacity) buffer_.shrink_to(kKeptCapacity);
  return {buffer_.reserve(kReadSize), kReadSize};
}

bool PacketJoiner::next() {
  while (needs_header_) {
    const std::size_t at = in_message_ ? start_ + kHeaderSize + joined_ : start_;
    if (buffer_.size() < at + kHeaderSize) return false;
    char* header = buffer_.data() + at;
    const auto word = load<std::uint32_t>(header);
    const std::size_t size = word & kFullPacket;
    if (word >> 24 != sequence_) {
      fail(ErrorKind::kConnection, "packet {} came where {} was due", word >> 24, sequence_);
    }
    if (size > largest_message_ - joined_)
      fail(ErrorKind::kConnection, "an event is larger than any that a server sends");
    if (in_message_) {
      std::memmove(header, header + kHeaderSize, buffer_.size() - at - kHeaderSize);
      buffer_.truncate(buffer_.size() - kHeaderSize);
    }
    ++sequence_;
    joined_ += size;
    in_message_ = true;
    needs_header_ = size == kFullPacket;
  }
  if (buffer_.size() < start_ + kHeaderSize + joined_) return false;
  message_ = buffer_.bytes().subspan(start_ + kHeaderSize, joined_);
  start_ += kHeaderSize + joined_;
  joined_ = 0;
  in_message_ = false;
  needs_header_ = true;
  return true;
}

}  // namespace rowtap
