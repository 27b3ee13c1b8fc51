#include "base/unpacker.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "base/buffer.h"
#include "base/fail.h"

namespace rowtap {
namespace {

class DeflateUnpacker final : public Unpacker {
 public:
  explicit DeflateUnpacker(int window_bits) {
    if (inflateInit2(&stream_, window_bits) != Z_OK) throw std::bad_alloc();
  }
  DeflateUnpacker(const DeflateUnpacker&) = delete;
  DeflateUnpacker& operator=(const DeflateUnpacker&) = delete;
  ~DeflateUnpacker() override { inflateEnd(&stream_); }

  std::size_t unpack(Bytes& packed, std::span<char> into) override {
    if (complete_ && packed.empty()) return 0;
    if (complete_) inflateReset(&stream_);
    constexpr std::size_t kMostAtOnce = 1U << 30;
    const auto offered = static_cast<uInt>(std::min(packed.size(), kMostAtOnce));
    const auto room = static_cast<uInt>(std::min(into.size(), kMostAtOnce));
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = offered;
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail(ErrorKind::kCorrupt, "the compressed data is damaged ({})", stream_.msg != nullptr ? stream_.msg : "zlib");
    }
    complete_ = status == Z_STREAM_END;
    packed = packed.subspan(offered - stream_.avail_in);
    return room - stream_.avail_out;
  }

  [[nodiscard]] bool complete() const noexcept override { return complete_; }

 private:
  z_stream stream_{};
  bool complete_ = false;
};

class ZstdUnpacker final : public Unpacker {
 public:
  ZstdUnpacker() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
  }

  std::size_t unpack(Bytes& packed, std::span<char> into) override {
    if (complete_ && packed.empty()) return 0;
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    ZSTD_outBuffer output{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(status) != 0) {
      fail(ErrorKind::kCorrupt, "the compressed data is damaged ({})", ZSTD_getErrorName(status));
    }
    complete_ = status == 0;
    packed = packed.subspan(input.pos);
    return output.pos;
  }

  [[nodiscard]] bool complete() const noexcept override { return complete_; }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
  bool complete_ = false;
};

}  // namespace

std::unique_ptr<Unpacker> make_unpacker(Packing packing) {
  if (packing == Packing::kZstd) return std::make_unique<ZstdUnpacker>();
  // zlib picks the wrapper by how the window size is written.
  if (packing == Packing::kGzip) return std::make_unique<DeflateUnpacker>(MAX_WBITS + 16);
  return std::make_unique<DeflateUnpacker>(packing == Packing::kZlib ? MAX_WBITS : -MAX_WBITS);
}

void append_unpacked(Buffer& out, Packing packing, Bytes packed, std::size_t size) {
  constexpr std::size_t kStepBytes = 1 << 20;
  const auto unpacker = make_unpacker(packing);
  std::size_t done = 0;
  while (!unpacker->complete() && done <= size) {
    const std::size_t room = std::min(size - done, kStepBytes) + 1;  // One more, to notice a stream that is too long.
    char* const start = out.reserve(room);
    const std::size_t count = unpacker->unpack(packed, {start, room});
    out.commit(start + count);
    done += count;
    if (count == 0 && packed.empty()) break;
  }
  if (!unpacker->complete() || done != size) {
    fail(ErrorKind::kCorrupt, "the compressed data does not hold the {} bytes that it announces", size);
  }
}

}  // namespace rowtap
