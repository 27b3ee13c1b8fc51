#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/bytes.h"

namespace rowtap {

// Cuts the bytes of a server's answer into messages, which are views of the bytes as they were read.
// A packet is a 3-byte length, a sequence number and the payload; one of 16 MiB - 1 goes on in the next.
class PacketJoiner {
 public:
  // The largest max_allowed_packet, and room for the headers of an event.
  static constexpr std::size_t kLargestMessage = (std::size_t{1} << 30) + (std::size_t{1} << 20);

  explicit PacketJoiner(std::size_t largest_message = kLargestMessage) noexcept : largest_message_(largest_message) {}

  // Where to read more bytes to; call it only after next() has returned false. It ends the life of the last message.
  std::span<char> room();
  void received(std::size_t count) noexcept { buffer_.commit(buffer_.data() + buffer_.size() + count); }

  // Moves to the next message; false until all of it is there. Throws ErrorKind::kConnection on a broken frame.
  bool next();
  [[nodiscard]] Bytes message() const noexcept { return message_; }

  [[nodiscard]] std::size_t memory_bytes() const noexcept { return buffer_.capacity(); }

 private:
  std::size_t largest_message_;
  Buffer buffer_;
  std::size_t start_ = 0;      // Of the next message's first header.
  std::size_t joined_ = 0;     // The payload of that message's packets whose headers have been read.
  bool in_message_ = false;    // Its first header has been read.
  bool needs_header_ = true;   // Another packet belongs to it.
  std::uint8_t sequence_ = 1;  // The request was packet 0.
  Bytes message_;
};

}  // namespace rowtap
