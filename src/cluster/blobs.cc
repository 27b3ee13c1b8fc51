#include "cluster/blobs.h"

#include <zstd.h>

#include <algorithm>

#include "base/digests.h"
#include "base/fail.h"
#include "base/hex.h"
#include "capture/schema_forms.h"
#include "cluster/forms.h"

namespace rowtap::cluster {
namespace {

using Kind = zk::Step::Kind;

constexpr const char* kChunksKey = "chunks";
constexpr std::size_t kNameBytes = 16;
// A sink's checkpoint may be ahead of its pipe's record, or fall back behind it.
constexpr std::size_t kSpareBlobs = 16;

std::string name_of(std::string_view bytes) { return hex_of(sha256_of(bytes).substr(0, kNameBytes)); }

bool is_name(const std::string& text) {
  return text.size() == 2 * kNameBytes && text.find_first_not_of(kHexDigits) == std::string::npos;
}

std::string packed(std::string_view chunk) {
  std::string bytes(ZSTD_compressBound(chunk.size()), '\0');
  const std::size_t size = ZSTD_compress(bytes.data(), bytes.size(), chunk.data(), chunk.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) fail(ErrorKind::kIo, "zstd can't compress: {}", ZSTD_getErrorName(size));
  bytes.resize(size);
  return bytes;
}

std::optional<std::string> joined(zk::Session& session, const std::string& folder, std::vector<std::string> names) {
  std::vector<std::string> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) paths.push_back(fmt::format("{}/{}", folder, name));
  std::string bytes;
  std::string room(kMostChunkBytes, '\0');
  auto name = names.begin();
  for (const std::optional<zk::Node>& node : session.get_all(paths)) {
    if (!node) return std::nullopt;
    const std::size_t size = ZSTD_decompress(room.data(), room.size(), node->data.data(), node->data.size());
    if (ZSTD_isError(size) != 0 || name_of({room.data(), size}) != *name++) return std::nullopt;
    bytes.append(room, 0, size);
  }
  return bytes;
}

}  // namespace

// Each byte is shifted out of the hash 64 bytes later, so a cut depends on nothing further back.
std::vector<std::string_view> cut_into_chunks(std::string_view bytes) {
  constexpr std::size_t kLeastBytes = std::size_t{16} << 10;
  constexpr std::uint64_t kScrambler = 0x9e3779b97f4a7c15;
  constexpr int kZeroBits = 15;
  std::vector<std::string_view> chunks;
  std::uint64_t hash = 0;
  std::size_t start = 0;
  for (std::size_t end = 1; end <= bytes.size(); ++end) {
    hash = (hash << 1) + (static_cast<std::uint8_t>(bytes[end - 1]) + 1U) * kScrambler;
    const bool may_cut = end - start >= kLeastBytes && (hash * kScrambler) >> (64 - kZeroBits) == 0;
    if (!may_cut && end - start < kMostChunkBytes && end < bytes.size()) continue;
    chunks.push_back(bytes.substr(start, end - start));
    start = end;
  }
  return chunks;
}

std::optional<std::string> read_blob(zk::Session& session, const Layout& layout, const std::string& name) {
  if (!is_name(name)) return std::nullopt;
  for (const std::string& source : session.children(layout.sources())) {
    const std::string path = fmt::format("{}/{}", layout.blobs(source), name);
    const std::optional<zk::Node> list = session.get(path);
    if (!list || name_of(list->data) != name) continue;
    if (auto bytes = joined(session, layout.chunks(source), names_from_json(kChunksKey, list->data, path)))
      return bytes;
  }
  return std::nullopt;
}

std::optional<Catalog> read_catalog(zk::Session& session, const Layout& layout, const std::string& name) {
  const std::optional<std::string> bytes = read_blob(session, layout, name);
  if (!bytes) return std::nullopt;
  ByteReader reader(as_bytes(*bytes));
  Catalog catalog;
  catalog.apply(read_delta(reader));
  return catalog;
}

BlobShelf::BlobShelf(zk::Session& session, const Layout& layout, const std::string& source, Write write)
    : session_(&session),
      blobs_path_(layout.blobs(source)),
      chunks_path_(layout.chunks(source)),
      write_(std::move(write)) {}

void BlobShelf::take_stock() {
  if (has_taken_stock_) return;
  for (std::string& name : session_->children(chunks_path_)) chunks_.insert(std::move(name));
  for (const std::string& name : session_->children(blobs_path_)) {
    const std::string path = fmt::format("{}/{}", blobs_path_, name);
    const std::optional<zk::Node> list = session_->get(path);
    if (!list) continue;
    Blob& blob = blobs_[name] = {.recency = list->last_write};
    if (name_of(list->data) == name) blob.chunks = names_from_json(kChunksKey, list->data, path);
    newest_ = std::max(newest_, blob.recency);
  }
  has_taken_stock_ = true;
}

BlobShelf::Name BlobShelf::put(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  take_stock();
  std::vector<std::string> chunks;
  for (const std::string_view chunk : cut_into_chunks(bytes)) {
    const std::string& name = chunks.emplace_back(name_of(chunk));
    if (chunks_.contains(name)) continue;
    write_({Kind::kCreate, fmt::format("{}/{}", chunks_path_, name), packed(chunk)});
    chunks_.insert(name);
  }
  const std::string list = names_to_json(kChunksKey, chunks);
  Name name = std::make_shared<const std::string>(name_of(list));
  const auto known = blobs_.find(*name);
  if (Name held = known == blobs_.end() ? nullptr : known->second.holder.lock()) return held;
  // One that is there is written too, so that a successor counts it among the newest.
  write_({known == blobs_.end() ? Kind::kCreate : Kind::kSet, fmt::format("{}/{}", blobs_path_, *name), list});
  blobs_[*name] = {std::move(chunks), ++newest_, name};
  return name;
}

void BlobShelf::tidy(const std::function<std::set<std::string>()>& needed) {
  const std::scoped_lock lock(mutex_);
  take_stock();
  std::map<std::int64_t, std::string, std::greater<>> unheld;
  for (const auto& [name, blob] : blobs_) {
    if (blob.holder.expired()) unheld.emplace(blob.recency, name);
  }
  if (unheld.size() <= kSpareBlobs) return;
  // Asked only now, as a name is let go once a record has it.
  const std::set<std::string> kept = needed();
  for (auto old = std::next(unheld.begin(), kSpareBlobs); old != unheld.end(); ++old) {
    if (kept.contains(old->second)) continue;
    write_({Kind::kDelete, fmt::format("{}/{}", blobs_path_, old->second)});
    blobs_.erase(old->second);
  }
  std::set<std::string> unused = chunks_;
  for (const auto& [name, blob] : blobs_) {
    for (const std::string& chunk : blob.chunks) unused.erase(chunk);
  }
  for (const std::string& chunk : unused) {
    write_({Kind::kDelete, fmt::format("{}/{}", chunks_path_, chunk)});
    chunks_.erase(chunk);
  }
}

}  // namespace rowtap::cluster
