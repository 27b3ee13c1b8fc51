// A checkpoint's text is `rowtapVERSION.PLACE.TABLES`. Each part is the base64 of a CRC32 and of bytes in the form of
// base/archive.h; the tables are packed by zstd. These lists are a stored format: a change needs a new version.

#include <openssl/evp.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>

#include "base/archive.h"
#include "base/base64.h"
#include "base/unpacker.h"
#include "binlog/gtid_fields.h"
#include "capture/schema_forms.h"
#include "stream/checkpoint_state.h"

namespace rowtap {

void fields(auto& archive, Position& position) { archive(position.file, position.offset); }

template <typename Archive>
void fields(Archive& archive, GtidSet& gtids) {
  std::string text = gtids.to_string();
  archive(text);
  if constexpr (Archive::kReads) {
    std::optional<GtidSet> parsed = GtidSet::parse(text);
    if (!parsed) fail(ErrorKind::kCorrupt, "the GTID set is malformed");
    gtids = std::move(*parsed);
  }
}

void fields(auto& archive, Place& place) {
  auto& [server, position, file_time, mark, skips_until, uses_gtids, history] = place;
  archive(server.server_id, server.uuid, position, file_time, mark.offset, mark.digest, skips_until, uses_gtids);
  auto& [gtids, knows_earlier_gtids, has_last, last, replaced_in_domain] = history;
  archive(gtids, knows_earlier_gtids, has_last, replaced_in_domain);
  archive(last.start, last.gtid, last.server_id, last.commit_micros, last.precise_time, last.first_statement_time);
}

namespace {

constexpr std::string_view kName = "rowtap";
constexpr unsigned kVersion = 1;
constexpr std::size_t kMostPartBytes = std::size_t{1} << 30;

std::string sealed(Bytes bytes) {
  Buffer whole;
  ArchiveWriter{whole}(crc32(0, bytes));
  whole.append(bytes);
  std::string text(base64_size(whole.size()), '\0');
  write_base64_portable(text.data(), whole.bytes());
  return text;
}

std::string unsealed(std::string_view text) {
  if (text.size() % 4 != 0 || text.size() < base64_size(kChecksumBytes) || text.size() > kMostPartBytes) {
    fail(ErrorKind::kCorrupt, "a part has an impossible length");
  }
  std::string bytes(text.size() / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size != static_cast<int>(bytes.size())) fail(ErrorKind::kCorrupt, "a part is not base64");
  bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  bytes.erase(0, kChecksumBytes);
  if (sealed(as_bytes(bytes)) != text) fail(ErrorKind::kCorrupt, "a checksum is wrong");
  return bytes;
}

void read_place(std::string_view text, StreamCheckpoint::State& state) {
  const std::string bytes = unsealed(text);
  ByteReader in(as_bytes(bytes));
  ArchiveReader archive(in);
  archive(state.is_of_files, state.place, state.lacks_tables, state.may_skip_ddl, state.snapshot);
  while (!in.at_end()) {
    std::string key;
    archive(key);
    archive(state.begun[key]);
  }
}

Catalog read_tables(std::string_view text) {
  const std::string bytes = unsealed(text);
  ByteReader packed(as_bytes(bytes));
  const std::uint32_t size = packed.u32();
  if (size > kMostPartBytes) fail(ErrorKind::kCorrupt, "the tables have an impossible size");
  Buffer plain;
  append_unpacked(plain, Packing::kZstd, packed.rest(), size);
  ByteReader in(plain.bytes());
  Catalog catalog;
  catalog.apply(read_delta(in));
  return catalog;
}

// Takes `rowtapVERSION.` off the front.
void take_version(std::string_view& text) {
  const std::size_t dot = text.find('.');
  unsigned version = 0;
  if (!text.starts_with(kName) || dot == std::string_view::npos ||
      std::from_chars(text.data() + kName.size(), text.data() + dot, version).ptr != text.data() + dot ||
      version == 0) {
    fail(ErrorKind::kCorrupt, "it does not begin as one");
  }
  if (version > kVersion) {
    fail(ErrorKind::kState, "the checkpoint has version {}, and this rowtap reads up to {}; use a newer rowtap",
         version, kVersion);
  }
  text.remove_prefix(dot + 1);
}

}  // namespace

const std::string& SharedCatalog::text() const {
  std::call_once(is_written_, [this] {
    Buffer plain;
    write_delta(plain, catalog_.delta_from(nullptr));
    Buffer packed;
    ArchiveWriter{packed}(static_cast<std::uint32_t>(plain.size()));
    const std::size_t room = ZSTD_compressBound(plain.size());
    char* const start = packed.reserve(room);
    const std::size_t size = ZSTD_compress(start, room, plain.data(), plain.size(), ZSTD_CLEVEL_DEFAULT);
    if (ZSTD_isError(size) != 0) fail(ErrorKind::kIo, "zstd can't compress: {}", ZSTD_getErrorName(size));
    packed.commit(start + size);
    text_ = sealed(packed.bytes());
  });
  return text_;
}

StreamCheckpoint::StreamCheckpoint(std::shared_ptr<const State> state) noexcept : state_(std::move(state)) {}

StreamCheckpoint StreamCheckpoint::parse(std::string_view text) {
  // A file mostly ends with a line feed.
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  try {
    take_version(text);
    const std::size_t dot = text.find('.');
    if (dot == std::string_view::npos) fail(ErrorKind::kCorrupt, "it is cut short");
    auto state = std::make_shared<State>();
    read_place(text.substr(0, dot), *state);
    state->tables = std::make_shared<const SharedCatalog>(read_tables(text.substr(dot + 1)));
    return StreamCheckpoint(std::move(state));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    fail(ErrorKind::kCorrupt,
         "the checkpoint is damaged, or was not written by rowtap's library: {}; store the whole text as it is",
         error.what());
  }
}

std::string StreamCheckpoint::to_string() const {
  Buffer place;
  ArchiveWriter archive(place);
  archive(state_->is_of_files, state_->place, state_->lacks_tables, state_->may_skip_ddl, state_->snapshot);
  for (const auto& [key, seq] : state_->begun) archive(key, seq);
  return fmt::format("{}{}.{}.{}", kName, kVersion, sealed(place.bytes()), state_->tables->text());
}

std::string StreamCheckpoint::position() const {
  return state_->place.position.file.empty() ? std::string() : state_->place.to_string();
}

}  // namespace rowtap
