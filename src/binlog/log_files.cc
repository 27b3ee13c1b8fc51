#include "binlog/log_files.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>

#include "base/fail.h"
#include "binlog/position.h"

namespace rowtap {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 4> kEndings = {"", ".gz", ".zst", ".zstd"};

// The file as it is, or packed; empty if neither exists.
std::string find_packed_or_not(const fs::path& path) {
  for (const std::string_view ending : kEndings) {
    std::string candidate = path.string().append(ending);
    std::error_code ignored;
    if (fs::exists(candidate, ignored)) return candidate;
  }
  return {};
}

void add_listed_files(const fs::path& index, std::vector<std::string>& files) {
  std::ifstream lines(index);
  if (!lines) fail(ErrorKind::kIo, "{}: can't open the index file; check the path and its permissions", index.string());
  const std::size_t before = files.size();
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    line.erase(0, line.find_first_not_of(" \t"));
    if (line.empty()) continue;
    // A copy of the index still lists the paths on the server, so the file beside it comes first.
    std::string found = find_packed_or_not(index.parent_path() / line.substr(line.find_last_of("/\\") + 1));
    if (found.empty()) found = find_packed_or_not(index.parent_path() / line);
    if (found.empty()) {
      fail(ErrorKind::kIo, "{}: entry {} names a file that is not there; copy it beside the index, or name the files",
           index.string(), files.size() - before + 1);
    }
    files.push_back(std::move(found));
  }
  if (files.size() == before) fail(ErrorKind::kIo, "{}: the index lists no file; name the files", index.string());
}

void add_directory(const fs::path& directory, std::vector<std::string>& files) {
  constexpr std::size_t kLeastDigits = 6;
  std::map<std::string, std::map<std::uint64_t, std::string>> series;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = log_name_of(entry->path());
    const auto parsed = LogName::parse(name);
    // Aria's own log sits in MariaDB's data directory under a name of the same form.
    if (!parsed || name.size() <= parsed->stem.size() + kLeastDigits || parsed->stem == "aria_log") continue;
    series[parsed->stem][parsed->number] = find_packed_or_not(directory / name);
  }
  if (error) fail(ErrorKind::kIo, "{}: can't list it: {}; check its permissions", directory.string(), error.message());
  // A replica's directory has both kinds, with the same changes.
  const auto is_relay = [](const auto& entry) { return entry.first.find("relay") != std::string::npos; };
  if (!std::ranges::all_of(series, is_relay)) std::erase_if(series, is_relay);
  if (series.empty()) {
    fail(ErrorKind::kIo, "{}: no file in it is named like binlog.000001; name the files", directory.string());
  }
  if (series.size() > 1) {
    fail(ErrorKind::kUsage, "{}: it holds several series of logs, {}.* and {}.*; name the files or the index of one",
         directory.string(), series.begin()->first, series.rbegin()->first);
  }
  for (const auto& [number, path] : series.begin()->second) files.push_back(path);
}

}  // namespace

std::vector<std::string> list_log_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  const auto is_index = [](const std::string& path) { return path.ends_with(".index"); };
  // The shell's binlog.* takes in the index and MariaDB's state file with the logs themselves.
  const auto is_bookkeeping = [&](const std::string& path) {
    const std::string stem = fs::path(path).replace_extension().string() + ".";
    return (is_index(path) || path.ends_with(".state")) && std::ranges::any_of(paths, [&](const std::string& other) {
             return other.starts_with(stem) && LogName::parse(log_name_of(other));
           });
  };
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path.find("://") != std::string::npos) {
      fail(ErrorKind::kUsage, "a URL is given in place of a file; a server's URL goes after --source");
    } else if (fs::is_directory(path, ignored)) {
      add_directory(path, files);
    } else if (is_bookkeeping(path)) {
      continue;
    } else if (is_index(path)) {
      add_listed_files(path, files);
    } else {
      files.push_back(path);
    }
  }
  return files;
}

std::string log_name_of(const std::string& path) {
  if (path == "-") return "stdin";
  const fs::path name = fs::path(path).filename();
  return std::ranges::count(kEndings, name.extension().string()) > 0 ? name.stem() : name;
}

std::string previous_log_file(const std::string& path) {
  auto name = LogName::parse(log_name_of(path));
  if (!name || name->number == 0) return {};
  --name->number;
  return find_packed_or_not(fs::path(path).parent_path() / name->to_string());
}

}  // namespace rowtap
