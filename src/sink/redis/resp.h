#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/parse_number.h"

// Redis's protocol. Every word goes behind its length, so no text can become part of a command.
namespace rowtap::redis {

// The words of one command. A braced list lasts only as long as the call that it is passed to.
class Command : public std::span<const std::string_view> {
 public:
  Command(const std::string_view* words, std::size_t count) noexcept : span(words, count) {}
  Command(const std::vector<std::string_view>& words) noexcept : span(words) {}
  Command(std::initializer_list<std::string_view> words) noexcept : span(words.begin(), words.size()) {}
};

void append_command(Buffer& out, Command command);

// Encoded words, for a command whose length is not yet known.
class Words {
 public:
  void add(std::string_view word);
  void add_number(std::uint64_t number);
  void add_all(Command words);
  void add_all(const Words& words);
  void clear();

  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return encoded_.size(); }
  // Appends the command that consists of `head` and these words.
  void append_to(Buffer& out, Command head = {}) const;

 private:
  Buffer encoded_;
  std::size_t count_ = 0;
};

// Empties a buffer, and gives back what an unusually large row made it take.
void recycle(Buffer& buffer);

struct Reply {
  enum class Kind : std::uint8_t { kNil, kText, kInteger, kArray, kError };

  Kind kind = Kind::kNil;
  std::string text;
  std::int64_t integer = 0;
  std::vector<Reply> items;

  [[nodiscard]] bool is_error() const noexcept { return kind == Kind::kError; }
  [[nodiscard]] bool is_error(std::string_view code) const noexcept { return is_error() && text.starts_with(code); }
  // Nil beyond the end, and in what is no array.
  const Reply& operator[](std::size_t index) const noexcept;
  // In an array of names and values; nil if there is no such name.
  [[nodiscard]] const Reply& field(std::string_view name) const noexcept;
};

}  // namespace rowtap::redis
