#include "cli/mysqlbinlog_arguments.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "base/words.h"
#include "cli/mysqlbinlog_flags.h"
#include "cli/source_flags.h"
#include "mysql/option_file.h"

namespace rowtap::cli {
namespace {

using Takes = MysqlbinlogFlag::Takes;

const MysqlbinlogFlag* flag_named(std::string_view name) {
  const auto* flag = std::ranges::find(kMysqlbinlogFlags, name, &MysqlbinlogFlag::name);
  return flag == kMysqlbinlogFlags.end() ? nullptr : flag;
}

void require_support(const MysqlbinlogFlag& flag, const std::string& place) {
  if (flag.help.empty()) {
    fail(ErrorKind::kUsage, "{}--{} is not supported; leave it out, or use MySQL's own mysqlbinlog", place, flag.name);
  }
}

char* take_word(std::span<char* const>& words) { return std::exchange(words, words.subspan(1)).front(); }

char* take_value(const MysqlbinlogFlag& flag, const std::string& place, std::span<char* const>& words) {
  if (words.empty()) fail(ErrorKind::kUsage, "{}--{} needs a value", place, flag.name);
  return take_word(words);
}

// So that other users' `ps` does not show it.
void blot_out(char* secret) { std::memset(secret, 'x', std::strlen(secret)); }

bool is_trusted_file(const std::string& path, const Warnings& warnings) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::status(path, missing);
  if (!is_regular_file(status) || ::access(path.c_str(), R_OK) != 0) return false;
  const bool is_trusted = (status.permissions() & std::filesystem::perms::others_write) == std::filesystem::perms::none;
  if (!is_trusted) warnings.warn(path + " is ignored, since anybody may write to it");
  return is_trusted;
}

std::vector<std::string> usual_option_files(const std::optional<std::string>& extra, const Warnings& warnings) {
  std::vector<std::string> paths;
  const auto add = [&](const std::string& directory, std::string_view name) {
    const std::string path = directory + '/' + std::string(name);
    if (!directory.empty() && is_trusted_file(path, warnings)) paths.push_back(path);
  };
  add("/etc", "my.cnf");
  add("/etc/mysql", "my.cnf");
  add(environment_variable("MYSQL_HOME").value_or(""), "my.cnf");
  if (extra) paths.push_back(*extra);
  add(environment_variable("HOME").value_or(""), ".my.cnf");
  return paths;
}

}  // namespace

MysqlbinlogArguments::MysqlbinlogArguments(std::span<char* const> words, const Warnings& warnings)
    : warnings_(&warnings) {
  read_option_files(words);
  while (!words.empty()) {
    char* const word = take_word(words);
    const std::string_view text = word;
    if (text == "--") break;
    if (text.starts_with("--")) {
      const std::size_t equals = text.find('=');
      const std::string name(text.substr(2, equals - 2));
      if (equals == std::string_view::npos) {
        char* const url = name == "source" && !words.empty() ? words.front() : nullptr;
        read_long(name, std::nullopt, "", words);
        if (url != nullptr) blot_out(url);
        continue;
      }
      read_long(name, word + equals + 1, "", words);
      if (name.ends_with("password") || name == "source") blot_out(word + equals + 1);
    } else if (text.size() > 1 && text.front() == '-') {
      read_letters(word + 1, words);
    } else {
      logs_.emplace_back(text);
    }
  }
  logs_.insert(logs_.end(), words.begin(), words.end());
}

// The flags that choose the files come first on the command line.
void MysqlbinlogArguments::read_option_files(std::span<char* const>& words) {
  bool reads_none = false;
  std::optional<std::string> only;
  std::optional<std::string> extra;
  std::string suffix = environment_variable("MYSQL_GROUP_SUFFIX").value_or("");
  for (; !words.empty(); take_word(words)) {
    const std::string_view word = words.front();
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word == "--no-defaults") {
      reads_none = true;
    } else if (word.starts_with("--defaults-file=")) {
      only = value;
    } else if (word.starts_with("--defaults-extra-file=")) {
      extra = value;
    } else if (word.starts_with("--defaults-group-suffix=")) {
      suffix = value;
    } else if (word != "--no-login-paths") {
      break;
    }
  }
  if (reads_none) return;
  suffix = option_spelling(suffix);
  const std::vector<std::string> groups = {"client", "mysqlbinlog", "client" + suffix, "mysqlbinlog" + suffix};
  std::span<char* const> no_words;
  for (const std::string& path : only ? std::vector{*only} : usual_option_files(extra, *warnings_)) {
    for (const FileOption& option : read_option_file(path, groups)) {
      read_long((option.loose ? "loose-" : "") + option.name, option.value, option.place + ": ", no_words);
    }
  }
}

void MysqlbinlogArguments::read_letters(char* word, std::span<char* const>& words) {
  for (; *word != '\0'; ++word) {
    const auto* flag = std::ranges::find(kMysqlbinlogFlags, *word, &MysqlbinlogFlag::letter);
    if (flag == kMysqlbinlogFlags.end()) fail(ErrorKind::kUsage, "unknown flag -{}; see mysqlbinlog --help", *word);
    require_support(*flag, "");
    std::optional<std::string>& value = values_[flag->name].emplace_back();
    if (flag->takes == Takes::kNothing || flag->takes == Takes::kOnOrOff) {
      value = "1";
      continue;
    }
    if (word[1] != '\0') value = word + 1;
    if (!value && flag->takes == Takes::kValue) value = take_value(*flag, "", words);
    if (flag->name == "password") blot_out(word + 1);
    return;
  }
}

void MysqlbinlogArguments::read_long(std::string name, std::optional<std::string> value, const std::string& place,
                                     std::span<char* const>& words) {
  std::ranges::replace(name, '_', '-');
  std::string_view rest = name;
  const auto strip = [&rest](std::string_view prefix) {
    const bool has_prefix = flag_named(rest) == nullptr && rest.starts_with(prefix);
    if (has_prefix) rest.remove_prefix(prefix.size());
    return has_prefix;
  };
  const bool is_loose = strip("loose-");
  const bool negates = strip("skip-") || strip("disable-");
  if (negates || strip("enable-")) value = negates == (value == "0") ? "1" : "0";

  const MysqlbinlogFlag* flag = flag_named(rest);
  if (flag == nullptr) {
    const bool comes_late = name.starts_with("defaults-") || name == "no-defaults";
    // Anything else may be a password that has lost its = or its line.
    const bool looks_like_flag = std::ranges::all_of(name, [](char c) { return c == '-' || (c >= 'a' && c <= 'z'); });
    std::string problem = place + "unknown flag" + (looks_like_flag ? " --" + name : "");
    if (comes_late) problem += " here; it must come first, with = before its value";
    if (is_loose) return warnings_->warn(problem);
    fail(ErrorKind::kUsage, "{}; see mysqlbinlog --help", problem);
  }
  require_support(*flag, place);
  if (flag->takes == Takes::kNothing && value) fail(ErrorKind::kUsage, "{}--{} takes no value", place, flag->name);
  if (flag->takes == Takes::kValue && !value) value = take_value(*flag, place, words);
  if (flag->takes == Takes::kOptionalValue && negates) value = "";
  if (flag->takes == Takes::kOnOrOff) {
    const std::string word = option_spelling(value.value_or("1"));
    const bool means_on = word == "1" || word == "on" || word == "true";
    if (!means_on && word != "0" && word != "off" && word != "false") {
      warnings_->warn(fmt::format("{}--{} is taken as off, since its value is neither on nor off", place, flag->name));
    }
    value = means_on ? "1" : "0";
  }
  values_[flag->name].push_back(std::move(value));
}

std::vector<std::string> MysqlbinlogArguments::all(std::string_view flag) const {
  std::vector<std::string> texts;
  if (!has(flag)) return texts;
  for (const std::optional<std::string>& value : values_.at(flag)) texts.push_back(value.value_or(""));
  return texts;
}

std::optional<std::string> MysqlbinlogArguments::text(std::string_view flag) const {
  return has(flag) ? values_.at(flag).back() : std::nullopt;
}

bool MysqlbinlogArguments::is_on(std::string_view flag, bool otherwise) const {
  return has(flag) ? text(flag) != "0" : otherwise;
}

std::optional<std::uint64_t> MysqlbinlogArguments::number(std::string_view flag, std::uint64_t lowest,
                                                          std::uint64_t highest) const {
  constexpr std::string_view kUnits = "kmgtpe";
  if (!has(flag)) return std::nullopt;
  const std::string value = option_spelling(without_blanks(*text(flag)));
  const bool is_negative = value.starts_with('-');
  const char* const end = value.data() + value.size();
  std::uint64_t number = 0;
  const auto [rest, error] =
      std::from_chars(value.data() + (is_negative || value.starts_with('+') ? 1 : 0), end, number);
  const std::size_t unit = rest + 1 == end ? kUnits.find(*rest) : std::string_view::npos;
  const std::size_t shift = unit == std::string_view::npos ? 0 : 10 * (unit + 1);
  if (error != std::errc() || (rest != end && shift == 0) || number << shift >> shift != number) {
    fail(ErrorKind::kUsage, "--{} takes a whole number", flag);
  }
  const std::uint64_t limited = is_negative ? lowest : std::clamp(number << shift, lowest, highest);
  if (limited != number << shift) warnings_->warn(fmt::format("--{} is out of range, and taken as {}", flag, limited));
  return limited;
}

std::optional<std::size_t> MysqlbinlogArguments::choice(std::string_view flag,
                                                        const std::vector<std::string_view>& choices) const {
  if (!has(flag)) return std::nullopt;
  const std::string value = option_spelling(without_blanks(*text(flag)));
  const auto is_begun = [&value](std::string_view choice) { return choice.starts_with(value); };
  if (std::ranges::count_if(choices, is_begun) == 1) return std::ranges::find_if(choices, is_begun) - choices.begin();
  std::string list;
  for (const std::string_view choice : choices) list += fmt::format("{}{}", list.empty() ? "" : ", ", choice);
  fail(ErrorKind::kUsage, "--{} takes one of: {}", flag, list);
}

std::string MysqlbinlogArguments::describe_flags() {
  std::string lines;
  for (const MysqlbinlogFlag& flag : kMysqlbinlogFlags) {
    if (flag.help.empty()) continue;
    const std::string names = fmt::format("{}--{}{}", flag.letter != 0 ? fmt::format("-{},", flag.letter) : "",
                                          flag.name, flag.takes == Takes::kValue ? "=VALUE" : "");
    lines += fmt::format("  {:36}{}\n", names, flag.help);
  }
  return lines;
}

}  // namespace rowtap::cli
