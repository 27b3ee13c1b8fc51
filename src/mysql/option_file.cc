#include "mysql/option_file.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "base/fail.h"
#include "base/file.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 20;
constexpr int kDeepestInclude = 10;

std::string read_text(const std::string& path) {
  const File file = File::open(path);
  std::string text;
  std::array<char, 4096> block{};
  try {
    while (text.size() <= kLargestFile) {
      const std::size_t count = file.read(block);
      if (count == 0) break;
      text.append(block.data(), count);
    }
  } catch (const Error& error) {
    fail(error.kind(), "{}: {}; name an option file such as ~/.my.cnf", path, error.what());
  }
  if (text.size() > kLargestFile) fail(ErrorKind::kUsage, "{}: over 1 MiB, so not an option file", path);
  if (text.find('\0') != std::string::npos) {
    fail(ErrorKind::kUsage,
         "{}: not a plain-text option file (is it UTF-16, or an encrypted .mylogin.cnf?); save the options as UTF-8",
         path);
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

// A # outside quotes starts a comment, even in the middle of a word.
std::string_view without_comment(std::string_view line) {
  char quote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    if (quote == 0 && letter == '#') return line.substr(0, i);
    if (quote != 0 && letter == '\\') {
      ++i;
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    }
  }
  return line;
}

std::string unescaped_value(std::string_view text) {
  if (text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front()) {
    text = text.substr(1, text.size() - 2);
  }
  constexpr std::string_view kEscapes = "btnrs\"'\\";
  constexpr std::string_view kMeanings = "\b\t\n\r \"'\\";
  std::string value;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t escape =
        text[i] == '\\' && i + 1 < text.size() ? kEscapes.find(text[i + 1]) : std::string_view::npos;
    if (escape == std::string_view::npos) {
      value += text[i];
    } else {
      value += kMeanings[escape];
      ++i;
    }
  }
  return value;
}

FileOption read_option(std::string_view line, const std::string& place) {
  line = without_comment(line);
  const std::size_t equals = line.find('=');
  FileOption option{.name = option_spelling(without_blanks(line.substr(0, equals))), .place = place};
  option.loose = option.name.starts_with("loose-");
  if (option.loose) option.name.erase(0, 6);
  if (equals != std::string_view::npos) option.value = unescaped_value(without_blanks(line.substr(equals + 1)));
  return option;
}

// The files that an !include or !includedir line names. A relative path starts at the including file.
std::vector<std::string> included_files(std::string_view line, const std::string& path, const std::string& place) {
  const std::string_view directive = line.substr(0, line.find_first_of(" \t"));
  const std::string_view name = without_blanks(line.substr(directive.size()));
  if ((directive != "!include" && directive != "!includedir") || name.empty()) {
    fail(ErrorKind::kUsage, "{}: a line that starts with ! must be `!include FILE` or `!includedir FOLDER`", place);
  }
  const std::filesystem::path target = std::filesystem::path(path).parent_path() / name;
  if (directive == "!include") return {target.string()};
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(target, error)) {
    if (entry.path().extension() == ".cnf") files.push_back(entry.path().string());
  }
  if (error) fail(ErrorKind::kIo, "{}: can't list {}: {}; check the path", place, target.string(), error.message());
  std::ranges::sort(files);
  return files;
}

void read_into(std::vector<FileOption>& options, const std::string& path, const std::vector<std::string>& groups,
               int depth) {
  const std::string text = read_text(path);
  std::optional<std::string> group;
  int number = 0;
  for (const std::string_view raw : split_at('\n', text)) {
    const std::string_view line = without_blanks(raw);
    const std::string place = fmt::format("{}:{}", path, ++number);
    if (line.empty() || line.front() == '#' || line.front() == ';') continue;
    if (line.front() == '!') {
      if (depth == kDeepestInclude) fail(ErrorKind::kUsage, "{}: includes nest too deep; remove the cycle", place);
      for (const std::string& file : included_files(line, path, place)) read_into(options, file, groups, depth + 1);
    } else if (line.front() == '[') {
      const std::size_t end = line.find(']');
      if (end == std::string_view::npos) fail(ErrorKind::kUsage, "{}: the group's name lacks its closing ]", place);
      group = option_spelling(without_blanks(line.substr(1, end - 1)));
    } else if (!group) {
      fail(ErrorKind::kUsage, "{}: this line is in no group; put a [client] line above it, or # before it", place);
    } else if (std::ranges::count(groups, *group) != 0) {
      options.push_back(read_option(line, place));
    }
  }
}

}  // namespace

std::vector<FileOption> read_option_file(const std::string& path, const std::vector<std::string>& groups) {
  std::vector<FileOption> options;
  read_into(options, path, groups, 0);
  return options;
}

}  // namespace rowtap
