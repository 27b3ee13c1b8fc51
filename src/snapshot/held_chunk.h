#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "snapshot/chunk_decoder.h"

namespace rowtap {

// A chunk that waits for the stream to pass its mark. The stream's changes are applied to it meanwhile. The read may
// have seen any of them, but whichever it did, the last change to a row decides, so the rows end up as they are at the
// stream's place.
class HeldChunk {
 public:
  // `decoder` is in use for as long as this lives. See follow() for `trusts_partial_images`.
  HeldChunk(Chunk chunk, ChunkDecoder& decoder, bool trusts_partial_images);

  [[nodiscard]] const Chunk& chunk() const noexcept { return chunk_; }

  enum class Effect : std::uint8_t {
    kNone,
    kRowIsLost,  // The image doesn't tell all of the row, which is left out and must be read again.
    kSpoiled,    // The whole chunk must be.
  };
  // For a row change to a table of the same layout. A partial image is laid over the row only if it is trusted, since
  // MariaDB leaves out some columns that did change.
  Effect follow(const Change& change);

  // The rows that are left. To be called once.
  std::span<const Change> release();

 private:
  // A row that owns its text.
  struct Patched {
    std::vector<Value> values;
    std::vector<char> text;
  };
  // For keys that differ on the server but not in UTF-8.
  static constexpr std::size_t kAmbiguous = SIZE_MAX;
  static constexpr std::size_t kNotHeld = SIZE_MAX - 1;

  std::size_t find(const std::string& identity);
  void patch(std::size_t row, Row image);

  Chunk chunk_;
  // One that is left out has no `after`.
  std::span<Change> rows_;
  bool trusts_partial_images_;
  std::unordered_map<std::string, std::size_t> index_;
  std::unordered_map<std::size_t, Patched> patched_;
  std::size_t patched_bytes_ = 0;
  std::string old_key_;
  std::string new_key_;
};

}  // namespace rowtap
