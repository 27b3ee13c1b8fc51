#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "base/bytes.h"

namespace rowtap {

// Streaming decompression. Memory is bounded by the format's window: 32 KiB for deflate, at most 128 MiB for zstd.
class Unpacker {
 public:
  virtual ~Unpacker() = default;

  // Consumes from the front of `packed` and returns the count of bytes written, which is zero if more input is needed.
  // A stream may follow another. Throws ErrorKind::kCorrupt.
  virtual std::size_t unpack(Bytes& packed, std::span<char> into) = 0;
  // Whether the input so far ends with a whole stream.
  [[nodiscard]] virtual bool complete() const noexcept = 0;
};

enum class Packing { kGzip, kZlib, kRawDeflate, kZstd };

std::unique_ptr<Unpacker> make_unpacker(Packing packing);

class Buffer;

// Appends what `packed` holds, which must be exactly `size` bytes. Memory is taken as the bytes come, so a false size
// costs nothing. Throws ErrorKind::kCorrupt.
void append_unpacked(Buffer& out, Packing packing, Bytes packed, std::size_t size);

}  // namespace rowtap
