#include "binlog/payload_reader.h"

#include <utility>

#include "base/byte_reader.h"
#include "base/fail.h"

namespace rowtap {
namespace {

constexpr std::size_t kStepBytes = std::size_t{256} << 10;

}  // namespace

void PayloadReader::feed(Bytes part, bool is_first) { packed_ = is_first ? read_header(part) : part; }

Bytes PayloadReader::read_header(Bytes body) {
  enum Field { kEnd = 0, kPackedSize = 1, kAlgorithm = 2, kUnpackedSize = 3 };
  enum Algorithm { kZstd = 0, kNone = 255 };
  ByteReader reader(body);
  std::uint64_t algorithm = kNone;
  std::uint64_t packed_size = 0;
  std::uint64_t unpacked_size = 0;
  for (std::uint64_t field = reader.length_encoded(); field != kEnd; field = reader.length_encoded()) {
    ByteReader value(reader.take(reader.length_encoded()));
    if (field == kPackedSize) packed_size = value.length_encoded();
    if (field == kAlgorithm) algorithm = value.length_encoded();
    if (field == kUnpackedSize) unpacked_size = value.length_encoded();
  }
  if (algorithm != kZstd && algorithm != kNone) {
    fail(ErrorKind::kUnsupported, "the transaction is compressed by algorithm {}, which needs a newer rowtap",
         algorithm);
  }
  compressed_ = algorithm == kZstd;
  announced_bytes_left_ = compressed_ ? unpacked_size : packed_size;
  if (compressed_ && !(zstd_ && zstd_->complete())) zstd_ = make_unpacker(Packing::kZstd);
  events_.clear();
  events_.shrink_to(4 * kStepBytes);
  consumed_ = 0;
  return reader.rest();
}

std::optional<Event> PayloadReader::next() {
  do {
    const Bytes ahead = events_.bytes().subspan(consumed_);
    if (ahead.size() < kEventHeaderBytes) continue;
    Event event = parse_event_header(ahead);
    if (event.size > ahead.size()) continue;
    event.body = event.body.first(event.size - kEventHeaderBytes);
    consumed_ += event.size;
    return event;
  } while (unpack_more());
  return std::nullopt;
}

bool PayloadReader::unpack_more() {
  events_.erase_front(std::exchange(consumed_, 0));
  char* const room = events_.reserve(kStepBytes);
  std::size_t count = 0;
  if (compressed_) {
    do {
      count = zstd_->unpack(packed_, {room, kStepBytes});
    } while (count == 0 && !packed_.empty());
  } else {
    count = as_text(packed_).copy(room, kStepBytes);
    packed_ = packed_.subspan(count);
  }
  if (count > announced_bytes_left_)
    fail(ErrorKind::kCorrupt, "the compressed transaction is longer than it announces");
  announced_bytes_left_ -= count;
  events_.commit(room + count);
  return count > 0;
}

void PayloadReader::finish() {
  if (announced_bytes_left_ != 0 || consumed_ != events_.size()) {
    fail(ErrorKind::kCorrupt, "the compressed transaction is cut short");
  }
}

}  // namespace rowtap
