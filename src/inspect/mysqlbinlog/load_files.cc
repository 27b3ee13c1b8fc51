#include "inspect/mysqlbinlog/load_files.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "inspect/mysqlbinlog/text.h"

namespace rowtap::mysqlbinlog {

LoadFiles::LoadFiles(std::string directory) : directory_(std::move(directory)) {
  const char* temporary = std::getenv("TMPDIR");
  if (directory_.empty()) directory_ = temporary != nullptr && *temporary != '\0' ? temporary : "/tmp";
}

bool LoadFiles::add_block(const Event& event) {
  ByteReader body(event.body);
  const std::uint32_t file_id = body.u32();
  if (event.type == EventType::kBeginLoadQuery) {
    std::string path = claim_path(file_id);
    Output output(path);
    files_.insert_or_assign(file_id, OpenFile{std::move(path), std::move(output)});
  }
  const auto file = files_.find(file_id);
  if (file == files_.end()) return false;
  file->second.output.write(as_text(body.rest()));
  file->second.output.flush();
  return true;
}

// An earlier run's file may still be needed, so the name is a new one.
std::string LoadFiles::claim_path(std::uint32_t file_id) const {
  for (unsigned version = 0;; ++version) {
    std::string path = std::filesystem::path(directory_) / fmt::format("SQL_LOAD_MB-{:x}-{:x}", file_id, version);
    if (File(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640)).is_open()) return path;
    if (errno != EEXIST) {
      fail(ErrorKind::kIo, "can't create {} for LOAD DATA: {}; name another directory in --local-load", path,
           std::strerror(errno));
    }
  }
}

// Behind a query's fields come the file's id, the span of `INFILE '…' INTO` in the statement, and what duplicates do.
std::optional<LoadFiles::Load> LoadFiles::finish(const Event& event, std::string_view sql) {
  constexpr std::size_t kQueryFieldBytes = 13;
  constexpr unsigned kReplace = 2;
  ByteReader body(event.body);
  body.skip(kQueryFieldBytes);
  const auto file = files_.extract(body.u32());
  if (file.empty()) return std::nullopt;
  const std::uint32_t start = body.u32();
  const std::uint32_t end = body.u32();
  if (start > end || end > sql.size())
    fail(ErrorKind::kCorrupt, "the file's name lies outside the LOAD DATA statement");
  Buffer text;
  put(text, sql.substr(0, start), " LOCAL INFILE ");
  put_quoted(text, file.mapped().path);
  put(text, body.u8() == kReplace ? " REPLACE INTO" : " INTO", sql.substr(end));
  return Load{std::string(text.text()), file.key()};
}

}  // namespace rowtap::mysqlbinlog
