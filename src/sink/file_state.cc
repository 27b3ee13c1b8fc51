#include "sink/file_state.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <charconv>

#include "base/digests.h"
#include "base/fail.h"

namespace rowtap {
namespace {

constexpr std::string_view kVersionKey = "rowtap-file-sink";
constexpr std::uint64_t kVersion = 1;
// Slots share no page, so writing one can't tear the other.
constexpr std::size_t kLeastSlotBytes = 4096;
constexpr std::size_t kMostFileBytes = std::size_t{64} << 20;

struct Slot {
  std::uint64_t serial = 0;
  FileState state;
};

// In the order of the format.
template <typename AnyState, typename Visitor>
void for_each_field(AnyState& state, const Visitor& visit) {
  visit("path", state.path);
  visit("identity", state.identity);
  visit("length", state.length);
  visit("tail_crc", state.tail_crc);
  visit("is_writing", state.is_writing);
  visit("is_rotating", state.is_rotating);
  visit("holds_foreign", state.holds_foreign);
  visit("begun_millis", state.begun_millis);
  visit("oldest_number", state.oldest_number);
  visit("next_number", state.next_number);
  visit("checkpoint", state.checkpoint);
}

std::string crc_line(std::string_view text) { return fmt::format("crc {}\n", crc32_of(text)); }

std::string slot_text(std::uint64_t serial, const FileState& state) {
  std::string text = fmt::format("{} {}\nserial {}\n", kVersionKey, kVersion, serial);
  for_each_field(state, [&](std::string_view key, const auto& value) { text += fmt::format("{} {}\n", key, value); });
  return text + crc_line(text);
}

// Takes the line `KEY VALUE` from the front of `rest`.
template <typename Field>
bool take_field(std::string_view& rest, std::string_view key, Field& field) {
  const std::size_t end = rest.find('\n');
  if (end == std::string_view::npos || end <= key.size() || !rest.starts_with(key)) return false;
  const std::string_view value = rest.substr(key.size() + 1, end - key.size() - 1);
  rest.remove_prefix(end + 1);
  if constexpr (std::is_same_v<Field, std::string>) {
    field = value;
  } else if constexpr (std::is_same_v<Field, bool>) {
    field = value == "true";
  } else {
    return std::from_chars(value.begin(), value.end(), field).ec == std::errc{};
  }
  return true;
}

std::optional<Slot> parse_slot(std::string_view text, const std::string& path) {
  std::string_view rest = text;
  std::uint64_t version = 0;
  if (!take_field(rest, kVersionKey, version)) return {};
  if (version > kVersion) {
    fail(ErrorKind::kState, "{}: it is from a newer rowtap (format {}, where this one knows {}); run that version",
         path, version, kVersion);
  }
  Slot slot;
  bool is_whole = take_field(rest, "serial", slot.serial);
  for_each_field(slot.state,
                 [&](std::string_view key, auto& field) { is_whole = is_whole && take_field(rest, key, field); });
  if (!is_whole || !rest.starts_with(crc_line(text.substr(0, text.size() - rest.size())))) return {};
  return slot;
}

}  // namespace

std::optional<FileState> FileStateStore::read() {
  if (::access(path_.c_str(), F_OK) != 0 && errno == ENOENT) return {};
  file_ = NamedFile(path_, O_RDWR);
  // If the last write was never synced, its slot must be safe before the other is overwritten.
  file_.sync();
  const std::string text = file_.read_at(0, std::min<std::uint64_t>(file_.size(), kMostFileBytes));
  const std::size_t half = text.size() / 2;
  std::optional<FileState> newest;
  for (const std::size_t start : {std::size_t{0}, half}) {
    std::optional<Slot> slot = parse_slot(std::string_view(text).substr(start), path_);
    if (!slot || slot->serial <= serial_) continue;
    serial_ = slot->serial;
    newest = std::move(slot->state);
  }
  if (newest && std::has_single_bit(text.size()) && half >= kLeastSlotBytes) slot_bytes_ = half;
  return newest;
}

void FileStateStore::write(const FileState& state) {
  const std::uint64_t serial = serial_ + 1;
  std::string text = slot_text(serial, state);
  if (text.size() <= slot_bytes_) {
    text.resize(slot_bytes_, '\n');
    file_.seek(serial % 2 * slot_bytes_);
    file_.write(text);
    file_.sync();
  } else {
    // The open file is the wrong one from the renaming on, whatever fails after it.
    slot_bytes_ = 0;
    text.resize(std::max(kLeastSlotBytes, std::bit_ceil(text.size())), '\n');
    const std::string draft_path = path_ + '~';
    const NamedFile draft(draft_path, O_WRONLY | O_CREAT | O_TRUNC);
    draft.write(text + text);
    draft.sync();
    rename_file(draft_path, path_);
    sync_directory_of(path_);
    file_ = NamedFile(path_, O_RDWR);
    slot_bytes_ = text.size();
  }
  serial_ = serial;
}

}  // namespace rowtap
