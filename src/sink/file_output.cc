#include "sink/file_output.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "base/digests.h"
#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::uint64_t kTailBytes = 4096;
constexpr std::size_t kNumberDigits = 6;
constexpr std::string_view kStrayEnding = "stray";

std::int64_t now_millis() {
  using std::chrono::system_clock;
  return std::chrono::floor<std::chrono::milliseconds>(system_clock::now().time_since_epoch()).count();
}

std::uint32_t tail_crc(const NamedFile& file, std::uint64_t length) {
  const std::uint64_t count = std::min(length, kTailBytes);
  return crc32_of(file.read_at(length - count, count));
}

bool is_regular_file(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error);
}

// A copy does too, as after a move to another disk.
bool holds_what_was_committed(const NamedFile& file, const FileState& state) {
  if (state.length == 0) return file.identity() == state.identity;
  return file.size() >= state.length && tail_crc(file, state.length) == state.tail_crc;
}

// Goes on behind whatever the file holds.
void adopt(const NamedFile& file, FileState& state) {
  state.length = file.size();
  state.tail_crc = tail_crc(file, state.length);
  state.holds_foreign = state.length > 0;
  state.begun_millis = 0;
}

std::string describe_loss(const NamedFile& file, const FileState& state) {
  if (file.identity() == state.identity) {
    return "was shortened or rewritten by another program; lines that were written meanwhile may be lost or repeated";
  }
  return fmt::format("was moved, removed or replaced; later changes go to the file that is there now{}",
                     state.is_writing ? ", and may repeat the last lines of the old one" : "");
}

}  // namespace

OutputFile::OutputFile(std::string path, std::string state_path, std::optional<std::uint64_t> kept_files, Warn warn)
    : path_(std::move(path)), kept_files_(kept_files), warn_(std::move(warn)), store_(std::move(state_path)) {
  const std::optional<FileState> stored = store_.read();
  if (store_.is_damaged()) warn_(fmt::format("the stored state of {} is damaged; the file is left as it is", path_));
  attach(state_for_path(stored));
}

OutputFile::~OutputFile() {
  try {
    if (file_.is_open()) take_back();
  } catch (const std::exception&) {
    // The next opening does it.
  }
}

bool OutputFile::is_side_file(std::string_view path, const std::string& main_path) {
  if (!path.starts_with(main_path + '.')) return false;
  const std::string_view ending = path.substr(main_path.size() + 1);
  return ending == kStrayEnding ||
         (ending.size() >= kNumberDigits && ending.find_first_not_of("0123456789") == std::string_view::npos);
}

std::chrono::milliseconds OutputFile::age() const {
  return std::chrono::milliseconds(state_.begun_millis == 0 ? 0 : now_millis() - state_.begun_millis);
}

void OutputFile::append(std::string_view lines) {
  if (size_ == state_.length) follow_disturbance();
  mark_writing(true);
  for (std::string_view rest : {std::string_view(lacks_line_end_ ? "\n" : ""), lines}) {
    while (!rest.empty()) {
      const std::size_t count = file_.write_some(rest);
      size_ += count;
      rest.remove_prefix(count);
    }
  }
  lacks_line_end_ = false;
}

void OutputFile::commit(const std::string& checkpoint) {
  FileState next = state_;
  next.checkpoint = checkpoint;
  if (size_ != state_.length) {
    file_.sync();
    next.length = size_;
    next.tail_crc = tail_crc(file_, size_);
    if (next.begun_millis == 0) next.begun_millis = now_millis();
    if (!is_undisturbed()) fail(ErrorKind::kIo, "{}: another program moved or changed it during a batch", path_);
  }
  store(std::move(next));
}

// The intent is stored first, so attach() finishes a rotation in the same way with and without a crash.
void OutputFile::rotate() {
  follow_disturbance();
  if (size_ == 0) return;
  FileState next = state_;
  if (const std::uint64_t highest = highest_number_in_use(); highest >= next.next_number) {
    next.oldest_number = next.next_number = highest + 1;
  }
  next.is_writing = false;
  next.is_rotating = true;
  store(std::move(next));
  rename_file(path_, rotated_path(state_.next_number));
  attach(state_);
}

void OutputFile::rest() {
  follow_disturbance();
  mark_writing(false);
}

FileState OutputFile::state_for_path(std::optional<FileState> stored) const {
  const std::string path = printable(path_);
  if (!stored || (stored->path != path && !has_moved_here(*stored))) return {.path = path};
  // Nothing shows whose the rotated files in the new place are.
  if (stored->path != path) stored->oldest_number = stored->next_number;
  stored->path = path;
  return std::move(*stored);
}

bool OutputFile::has_moved_here(const FileState& state) const {
  const auto holds_it = [&](const std::string& path) {
    return is_regular_file(path) && holds_what_was_committed(NamedFile(path, O_RDONLY), state);
  };
  if (holds_it(path_) || (state.is_rotating && holds_it(rotated_path(state.next_number)))) return true;
  // The copy of a file that a rotation left empty has nothing to be known by but its name and its forerunner.
  return state.length == 0 && state.next_number > 1 &&
         std::filesystem::path(state.path).filename() == std::filesystem::path(printable(path_)).filename() &&
         is_regular_file(path_) && is_regular_file(rotated_path(state.next_number - 1));
}

// Makes the file that is at the path now agree with the state.
void OutputFile::attach(FileState next) {
  file_ = {};
  NamedFile file = open_locked();
  const bool is_same_file = file.identity() == next.identity;
  if (next.is_rotating && !is_same_file) {
    ++next.next_number;
    if (next.holds_foreign) next.oldest_number = next.next_number;
    adopt(file, next);
  } else if (!holds_what_was_committed(file, next)) {
    if (next.length > 0) warn_(path_ + ' ' + describe_loss(file, next));
    adopt(file, next);
  } else if (file.size() > next.length) {
    if (!is_same_file || !next.is_writing) set_aside(file, next.length);
    file.truncate(next.length);
  }
  file.sync();
  sync_directory_of(path_);
  next.identity = file.identity();
  next.is_writing = next.is_rotating = false;
  store(std::move(next));
  size_ = state_.length;
  lacks_line_end_ = size_ > 0 && file.read_at(size_ - 1, 1) != "\n";
  file_ = std::move(file);
  delete_old_files();
}

NamedFile OutputFile::open_locked() const {
  create_directory_of(path_);
  if (struct stat status{}; ::stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    fail(ErrorKind::kSink, "{}: it is not a regular file; name one, or use the sink stdout", path_);
  }
  NamedFile file(path_, O_RDWR | O_CREAT | O_APPEND);
  if (!file.try_lock())
    fail(ErrorKind::kIo, "{}: another writer has locked it; give each pipe a file of its own", path_);
  return file;
}

// For bytes behind the last commit that may be somebody else's.
void OutputFile::set_aside(const NamedFile& file, std::uint64_t start) const {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 20;
  const std::string stray_path = fmt::format("{}.{}", path_, kStrayEnding);
  const NamedFile stray(stray_path, O_WRONLY | O_CREAT | O_APPEND);
  std::uint64_t end = start;
  for (std::string piece; !(piece = file.read_at(end, kPieceBytes)).empty(); end += piece.size()) stray.write(piece);
  stray.sync();
  sync_directory_of(stray_path);
  warn_(
      fmt::format("{} had {} bytes behind this pipe's last line; they are now in {}", path_, end - start, stray_path));
}

bool OutputFile::is_undisturbed() const { return file_.size() == size_ && file_.is_still_at_its_path(); }

void OutputFile::follow_disturbance() {
  if (is_undisturbed()) return;
  mark_writing(false);
  attach(state_);
}

void OutputFile::take_back() {
  if (size_ != state_.length && file_.size() == size_) {
    // A commit that failed may have reached the disk all the same.
    store(state_);
    file_.truncate(state_.length);
    file_.sync();
  }
  mark_writing(false);
}

void OutputFile::mark_writing(bool is_writing) {
  if (state_.is_writing == is_writing) return;
  FileState next = state_;
  next.is_writing = is_writing;
  store(std::move(next));
}

void OutputFile::store(FileState next) {
  store_.write(next);
  state_ = std::move(next);
}

std::string OutputFile::rotated_path(std::uint64_t number) const {
  return fmt::format("{}.{:0{}}", path_, number, kNumberDigits);
}

std::uint64_t OutputFile::highest_number_in_use() const {
  const std::filesystem::path path(path_);
  const std::string prefix = path.filename().string() + '.';
  std::uint64_t highest = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path.parent_path(), error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(prefix)) continue;
    std::uint32_t number = 0;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    if (rotated_path(number) == path_ + name.substr(prefix.size() - 1))
      highest = std::max<std::uint64_t>(highest, number);
  }
  if (error) fail(ErrorKind::kIo, "{}: can't list it: {}", path.parent_path().string(), error.message());
  return highest;
}

// The progress is stored with the next commit; until then a crash only makes it try again.
void OutputFile::delete_old_files() {
  for (; kept_files_ && state_.oldest_number + *kept_files_ < state_.next_number; ++state_.oldest_number) {
    const std::string path = rotated_path(state_.oldest_number);
    if (::unlink(path.c_str()) != 0 && errno != ENOENT)
      return warn_(fmt::format("{}: can't delete it: {}", path, std::strerror(errno)));
  }
}

}  // namespace rowtap
