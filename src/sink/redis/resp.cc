#include "sink/redis/resp.h"

#include <array>

#include "change/value_text.h"

namespace rowtap::redis {
namespace {

char* write_line_end(char* out) noexcept {
  out[0] = '\r';
  out[1] = '\n';
  return out + 2;
}

char* write_length(char* out, char mark, std::size_t length) noexcept {
  *out = mark;
  return write_line_end(write_unsigned(out + 1, length));
}

void append_word(Buffer& out, std::string_view word) {
  char* next = write_length(out.reserve(kScalarTextRoom + word.size() + 8), '$', word.size());
  out.commit(write_line_end(next + word.copy(next, word.size())));
}

void append_head(Buffer& out, Command head, std::size_t more_words) {
  out.commit(write_length(out.reserve(kScalarTextRoom + 8), '*', head.size() + more_words));
  for (const std::string_view word : head) append_word(out, word);
}

}  // namespace

void append_command(Buffer& out, Command command) { append_head(out, command, 0); }

void Words::add(std::string_view word) {
  append_word(encoded_, word);
  ++count_;
}

void Words::add_number(std::uint64_t number) {
  std::array<char, kScalarTextRoom> digits;
  add({digits.data(), write_unsigned(digits.data(), number)});
}

void Words::add_all(Command words) {
  for (const std::string_view word : words) add(word);
}

void Words::add_all(const Words& words) {
  encoded_.append(words.encoded_.text());
  count_ += words.count_;
}

void Words::clear() {
  recycle(encoded_);
  count_ = 0;
}

void Words::append_to(Buffer& out, Command head) const {
  append_head(out, head, count_);
  out.append(encoded_.text());
}

void recycle(Buffer& buffer) {
  constexpr std::size_t kKeptBytes = std::size_t{2} << 20;
  buffer.clear();
  buffer.shrink_to(kKeptBytes);
}

const Reply& Reply::operator[](std::size_t index) const noexcept {
  static const Reply nil;
  return index < items.size() ? items[index] : nil;
}

const Reply& Reply::field(std::string_view name) const noexcept {
  std::size_t at = 0;
  while (at < items.size() && items[at].text != name) at += 2;
  return (*this)[at + 1];
}

}  // namespace rowtap::redis
