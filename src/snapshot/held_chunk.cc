#include "snapshot/held_chunk.h"

#include "snapshot/row_identity.h"

namespace rowtap {

HeldChunk::HeldChunk(Chunk chunk, ChunkDecoder& decoder, bool trusts_partial_images)
    : chunk_(std::move(chunk)), trusts_partial_images_(trusts_partial_images) {
  decoder.start(chunk_);
  rows_ = decoder.next();
}

HeldChunk::Effect HeldChunk::follow(const Change& change) {
  const std::vector<std::size_t>& columns = chunk_.plan->identity;
  const bool has_before = !change.before.empty();
  const bool has_after = !change.after.empty();
  if (has_before && !identify(old_key_, change.before, {}, columns)) return Effect::kSpoiled;
  // An insert may leave even its key to the default.
  if (has_after && !identify(new_key_, change.after, change.before, columns)) return Effect::kSpoiled;
  const bool stays = has_before && has_after && old_key_ == new_key_;
  const std::size_t left = has_before && !stays ? find(old_key_) : kNotHeld;
  const std::size_t row = has_after ? find(new_key_) : kNotHeld;
  if (left == kAmbiguous || row == kAmbiguous) return Effect::kSpoiled;
  if (left != kNotHeld) rows_[left].after = {};
  if (row == kNotHeld) return Effect::kNone;

  if (is_partial(change.after) && !(stays && trusts_partial_images_ && !rows_[row].after.empty())) {
    rows_[row].after = {};
    return Effect::kRowIsLost;
  }
  patch(row, change.after);
  constexpr std::size_t kMostGrowthBytes = std::size_t{16} << 20;
  return patched_.size() > 1 && patched_bytes_ > chunk_.rows.size() + kMostGrowthBytes ? Effect::kSpoiled
                                                                                       : Effect::kNone;
}

// The index is made at the first change, so a quiet table needs none.
std::size_t HeldChunk::find(const std::string& identity) {
  if (index_.empty()) {
    index_.reserve(rows_.size());
    std::string key;
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      identify(key, rows_[row].after, {}, chunk_.plan->identity);
      if (const auto [entry, is_new] = index_.try_emplace(key, row); !is_new) entry->second = kAmbiguous;
    }
  }
  const auto found = index_.find(identity);
  return found == index_.end() ? kNotHeld : found->second;
}

void HeldChunk::patch(std::size_t row, Row image) {
  Patched fresh{.values = {image.begin(), image.end()}};
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < image.size(); ++i) {
    if (image[i].is_absent()) fresh.values[i] = rows_[row].after[i];
    if (has_text(fresh.values[i])) bytes += fresh.values[i].as_text().size();
  }
  fresh.text.resize(bytes);
  char* next = fresh.text.data();
  for (Value& value : fresh.values) {
    if (!has_text(value)) continue;
    const std::size_t size = value.as_text().copy(next, bytes);
    value = Value::of_string(value.kind(), {next, size}, value.as_unsigned());
    next += size;
  }
  Patched& kept = patched_[row];
  patched_bytes_ += bytes - kept.text.size();
  kept = std::move(fresh);
  rows_[row].after = kept.values;
}

std::span<const Change> HeldChunk::release() {
  // Not the ranges form: Clang 14 can't compile libstdc++'s subrange.
  const auto end = std::remove_if(rows_.begin(), rows_.end(), [](const Change& row) { return row.after.empty(); });
  return {rows_.begin(), end};
}

}  // namespace rowtap
