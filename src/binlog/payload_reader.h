#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/buffer.h"
#include "base/unpacker.h"
#include "binlog/event.h"

namespace rowtap {

// Unpacks the events inside MySQL's compressed transactions, holding little more than one of them at a time.
// Throws ErrorKind::kCorrupt, also if a payload unpacks to more than it announced.
class PayloadReader {
 public:
  // Takes the next part of a payload event's body, which must last until next() gives nothing.
  void feed(Bytes part, bool is_first);
  // The view lasts until the next call.
  std::optional<Event> next();
  // Checks, after the last part, that nothing is missing or left over.
  void finish();

 private:
  Bytes read_header(Bytes body);
  bool unpack_more();

  std::unique_ptr<Unpacker> zstd_;
  bool compressed_ = false;
  Bytes packed_;
  std::uint64_t announced_bytes_left_ = 0;
  Buffer events_;
  std::size_t consumed_ = 0;
};

}  // namespace rowtap
