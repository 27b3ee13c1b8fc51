#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rowtap/error.h"

namespace rowtap {

// Where a setting stands, kept for faults that show only once a table is known.
struct SettingOrigin {
  // `rowtap.toml:12: pipe.cache.key`
  std::string text;

  // Throws ErrorKind::kUsage.
  [[noreturn]] void fail(std::string_view problem) const;
  // Returns what `read` does, and puts this place before the message of its Error.
  template <typename Read>
  auto blame(const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      throw Error(error.kind(), text + ": " + error.what());
    }
  }
};

// One table of a configuration file. It notes which keys were asked for, so that the others can be refused with the
// nearest valid one. ${VARIABLE} in text is replaced. Copies share that record. Faults are ErrorKind::kUsage, name the
// file, line and key, and never repeat a value, which may be a password.
class Section {
 public:
  static Section from_file(const std::string& path);
  // `name` stands for the file in messages.
  static Section from_text(std::string_view toml, const std::string& name);
  // For settings that come from flags: text is taken as it is, and messages name `--key`.
  static Section from_flags(const std::vector<std::pair<std::string, std::string>>& flags);

  // Unlike the readers, it does not make the key a valid one.
  [[nodiscard]] bool has(std::string_view key) const;

  // Each gives nothing if the key is absent.
  std::optional<std::string> text(std::string_view key);
  std::optional<bool> flag(std::string_view key);
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t least, std::int64_t most);
  // `500ms`, `1h30m`, or a number of seconds.
  std::optional<std::chrono::milliseconds> duration(std::string_view key);
  // `64MiB`, `1.5GB`, or a number of bytes.
  std::optional<std::uint64_t> bytes(std::string_view key);
  std::optional<std::string> choice(std::string_view key, std::initializer_list<std::string_view> choices);
  // Text, or a TOML number, date or time as its text.
  std::optional<std::string> scalar(std::string_view key);
  // Made absolute, with resolve_path().
  std::optional<std::string> path(std::string_view key);
  // An array of strings, or one string.
  std::optional<std::vector<std::string>> texts(std::string_view key);
  // `true`, what texts() takes, or an array with both. False and empty if absent.
  std::pair<bool, std::vector<std::string>> flag_and_texts(std::string_view key);
  // Strings, integers and flags as text, under names of the user's choice, which may have dots. Empty if absent.
  std::vector<std::pair<std::string, std::string>> text_table(std::string_view key);

  // If the key is absent, a misspelling of it is reported in preference.
  std::string required_text(std::string_view key);
  // Reports a misspelling of `key` if there is one. Else it gives `remedy`, or without one, where the key belongs.
  [[noreturn]] void fail_missing(std::string_view key, std::string_view remedy = {}) const;

  // [key]
  std::optional<Section> section(std::string_view key);
  // [[key]], or one [key].
  std::vector<Section> sections(std::string_view key);
  // [key.NAME], in the file's order.
  std::vector<std::pair<std::string, Section>> named_sections(std::string_view key);

  // Relative paths count from the configuration file's directory.
  [[nodiscard]] std::string resolve_path(const std::string& path) const;
  // Of the section itself if the key is absent or empty.
  [[nodiscard]] SettingOrigin origin(std::string_view key = {}) const;
  [[noreturn]] void fail(std::string_view key, std::string_view problem) const;
  // Refuses the first key, here or in a section below, that nobody has asked for.
  void reject_unknown_keys() const;
  // The same for two sections if and only if they set the same things, whatever their layout and comments.
  [[nodiscard]] std::string digest() const;

 private:
  struct State;
  explicit Section(std::shared_ptr<State> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// The candidate that `word` is most likely a misspelling of; empty if there are none.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace rowtap
