#include "migrate/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/fail.h"
#include "base/file.h"
#include "base/parse_number.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// Of the placeholder that opens `text`.
std::size_t closing_brace(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i;
  }
  return kNowhere;
}

}  // namespace

std::optional<std::string> read_canal_file(const std::filesystem::path& path) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20;
  std::error_code error;
  const std::filesystem::file_type type = std::filesystem::status(path, error).type();
  if (type == std::filesystem::file_type::not_found) return std::nullopt;
  if (type != std::filesystem::file_type::regular) {
    fail(ErrorKind::kIo, "can't read {}: {}", path.string(), error ? error.message() : "it is not a file");
  }
  const File file = File::open(path);
  std::string bytes;
  std::array<char, 8192> block{};
  while (const std::size_t size = file.read(block)) {
    bytes.append(block.data(), size);
    if (bytes.size() > kMostBytes) fail(ErrorKind::kUsage, "{} is too large to be one of Canal's", path.string());
  }
  if (bytes.find('\0') != kNowhere) {
    fail(ErrorKind::kUsage, "{} is UTF-16 or damaged, so Canal can't read it either; give the file that Canal ran with",
         path.string());
  }
  return bytes;
}

std::filesystem::path canal_path(const std::filesystem::path& conf_dir, const std::filesystem::path& path) {
  constexpr std::string_view kConf = "../conf/";
  const std::filesystem::path folder = std::filesystem::absolute(conf_dir);
  const std::string normal = path.lexically_normal();
  if (!(normal + '/').starts_with(kConf)) return (folder / ".." / "bin" / path).lexically_normal();
  return (folder / normal.substr(std::min(kConf.size(), normal.size()))).lexically_normal();
}

std::string trimmed(std::string_view text) {
  const auto is_blank = [](unsigned char letter) { return letter <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return std::string(text);
}

Settings::Settings(std::vector<PropertyFile*> files, std::string destination, std::vector<std::string>& warnings)
    : files_(std::move(files)), destination_(std::move(destination)), warnings_(&warnings) {}

std::string Settings::origin_of(const std::string& key) const {
  for (const PropertyFile* file : files_) {
    const auto found = file->properties.find(key);
    if (found != file->properties.end()) return fmt::format("{}:{}: {}", file->name, found->second.line, key);
  }
  return fmt::format("{}: {}", files_.front()->name, key);
}

void Settings::fail(const std::string& key, std::string_view problem) const {
  const Properties& own = files_.front()->properties;
  std::string_view cause;
  if (const auto found = own.find(key); found != own.end() && found->second.has_raw_bytes) {
    cause = ". Its line has bytes beyond ASCII, such as those of a no-break space";
  } else if (own.contains(std::string(kMisreadByteOrderMark) + key)) {
    cause = ". Java takes the file's byte-order mark for part of this key; remove the mark";
  }
  rowtap::fail(ErrorKind::kUsage, "{} {}{}", origin_of(key), problem, cause);
}

void Settings::leave(const std::string& key) {
  for (PropertyFile* file : files_) file->used.erase(key);
}

void Settings::warn(const std::string& key, std::string_view message) {
  std::string line = fmt::format("{} {}", origin_of(key), message);
  if (std::ranges::count(*warnings_, line) == 0) warnings_->push_back(std::move(line));
}

std::optional<std::string> Settings::literal(const std::string& key) {
  for (PropertyFile* file : files_) file->used.insert(key);
  if (key == "canal.instance.destination") return destination_;
  if (const char* variable = std::getenv(key.c_str()); variable != nullptr) {
    warn(key, "is taken from the environment variable of that name, as in Canal");
    return trimmed(variable);
  }
  for (const PropertyFile* file : files_) {
    const auto found = file->properties.find(key);
    if (found == file->properties.end()) continue;
    if (found->second.has_raw_bytes) {
      warn(key, R"(has bytes beyond ASCII, which are read as Latin-1, as Canal does; other letters need \uXXXX)");
    }
    return trimmed(found->second.value);
  }
  return std::nullopt;
}

std::string Settings::resolve(const std::string& reference, const std::string& key) {
  const std::size_t colon = reference.find(':');
  const std::string name = trimmed(reference.substr(0, colon));
  const std::optional<std::string> value = literal(name);
  if (value) return *value;
  if (colon == kNowhere) {
    fail(key,
         "holds a ${…} that is set nowhere; run this with the environment variables that Canal has, and its -D "
         "options as further ones");
  }
  warn(key, "takes the default of its ${…}; if Canal's environment sets that, run this in the same one");
  return trimmed(reference.substr(colon + 1));
}

std::string Settings::expand(std::string_view text, const std::string& key) {
  constexpr int kMostExpansions = 100;
  std::string expanded;
  for (std::size_t start = text.find("${"); start != kNowhere; start = text.find("${")) {
    const std::size_t end = closing_brace(text.substr(start));
    if (end == kNowhere) break;
    if (++expansions_ > kMostExpansions) fail(key, "holds a ${…} that leads back to itself, or too many");
    expanded += text.substr(0, start);
    expanded += expand(resolve(expand(text.substr(start + 2, end - 2), key), key), key);
    text.remove_prefix(start + end + 1);
  }
  return expanded.append(text);
}

std::optional<std::string> Settings::find(const std::string& key) {
  expansions_ = 0;
  const std::optional<std::string> value = literal(key);
  return value ? std::optional(expand(*value, key)) : std::nullopt;
}

std::string Settings::text(const std::string& key, std::string_view fallback) {
  std::string value = find(key).value_or("");
  return value.empty() ? std::string(fallback) : value;
}

std::string Settings::choice(const std::string& key, const std::vector<std::string_view>& words) {
  std::string word = option_spelling(text(key, words.front()));
  if (std::ranges::count(words, word, option_spelling) == 0) {
    fail(key, fmt::format("must be one of {}, with no quotes or comment", fmt::join(words, ", ")));
  }
  return word;
}

bool Settings::flag(const std::string& key) {
  const std::string word = option_spelling(text(key));
  if (word == "true" || word == "on" || word == "yes" || word == "1") return true;
  if (word.empty() || word == "false" || word == "off" || word == "no" || word == "0") return false;
  fail(key, "must be true or false, with no quotes or comment");
}

std::optional<std::int64_t> Settings::number(const std::string& key, std::int64_t least, std::int64_t most) {
  const std::string digits = text(key);
  if (digits.empty()) return std::nullopt;
  const auto value = parse_number<std::int64_t>(digits);
  if (!value || *value < least || *value > most) {
    fail(key, fmt::format("must be a whole number from {} to {}, with no quotes or comment", least, most));
  }
  return value;
}

}  // namespace rowtap
