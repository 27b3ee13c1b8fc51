#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"

// Canal's packets. A frame is a 4-byte big-endian length and one protobuf message, which wraps another.
namespace rowtap::canal {

enum class PacketType : std::uint8_t {
  kOther = 0,
  kHandshake = 1,
  kLogin = 2,
  kResult = 3,
  kSubscribe = 4,
  kUnsubscribe = 5,
  kGet = 6,
  kMessages = 7,
  kAck = 8,
  kRollback = 12,
};

// What a client sends. Each type fills some of the fields.
struct Packet {
  PacketType type = PacketType::kOther;
  std::string destination;
  std::string client_id;
  std::string filter;
  std::int64_t batch_id = 0;

  std::string user;
  std::string password;
  std::chrono::milliseconds read_timeout{0};

  std::int32_t fetch_size = 0;
  // How long a get waits for a full batch. Nothing: for ever.
  std::optional<std::chrono::nanoseconds> wait;
};

// Cuts a client's bytes into packets.
class PacketReader {
 public:
  void append(std::string_view bytes);
  // Nothing until a frame is whole. Throws ErrorKind::kCorrupt for one that is malformed or over `most_bytes`, after
  // which the bytes are of no more use.
  std::optional<Packet> next(std::size_t most_bytes);
  [[nodiscard]] std::size_t waiting_bytes() const noexcept { return bytes_.size() - used_; }

 private:
  std::string bytes_;
  std::size_t used_ = 0;
};

// Bytes to send: `head`, then `body`.
struct Frame {
  std::string head;
  Buffer body;

  [[nodiscard]] std::size_t size() const noexcept { return head.size() + body.size(); }
};

inline constexpr int kRefused = 400;
inline constexpr int kNameMissing = 401;
inline constexpr int kBatchIdMissing = 402;
inline constexpr std::int64_t kNoBatch = -1;
// The field of a batch that holds one entry.
inline constexpr std::uint32_t kEntryField = 2;

Frame handshake_frame(std::string_view seed);
Frame success_frame();
Frame error_frame(int code, std::string_view message);
// `entries` is a series of kEntryField.
Frame batch_frame(std::int64_t batch_id, Buffer entries = {});

// Begins a protobuf field of `size` bytes, which the caller appends.
void append_field_head(Buffer& out, std::uint32_t field, std::size_t size);

}  // namespace rowtap::canal
