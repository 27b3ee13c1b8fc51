#include "charset/charset.h"

#include <algorithm>
#include <memory>

#include "base/utf8.h"
#include "charset/code_table.h"

namespace rowtap {

struct Charset::WideChar {
  char32_t code = 0;
  std::size_t bytes = 0;  // Zero if less than a unit is left.

  [[nodiscard]] bool valid() const noexcept { return bytes != 0 && code <= 0x10ffff && !is_surrogate(code); }
};

std::size_t Charset::char_bytes(std::string_view text) const noexcept {
  std::size_t bytes = 1;
  if (recipe_ != nullptr) {
    bytes = recipe_->shape.code_bytes(text);
  } else if (is_utf8()) {
    bytes = first_utf8_char(text).bytes;
  } else if (!is_binary()) {
    bytes = first_wide_char(text).bytes;
  }
  return bytes == 0 || bytes > max_char_bytes_ ? 1 : bytes;
}

Charset::Converted Charset::write_utf8(char* out, std::string_view text) const {
  if (recipe_ != nullptr) return table().write_utf8(out, text);
  if (!keeps_ascii()) return write_wide(out, text);
  if (!rowtap::is_utf8(text)) return {write_repaired_utf8(out, text), false};
  return {std::copy(text.begin(), text.end(), out), true};
}

std::string Charset::to_utf8(std::string_view text) const {
  std::string converted(utf8_room(text.size()), '\0');
  converted.resize(static_cast<std::size_t>(write_utf8(converted.data(), text).end - converted.data()));
  return converted;
}

Charset::WideChar Charset::first_wide_char(std::string_view text) const noexcept {
  const auto unit = [this, text](std::size_t at) -> char32_t {
    const auto first = static_cast<std::uint8_t>(text[at]);
    const auto second = static_cast<std::uint8_t>(text[at + 1]);
    return form_ == Form::kUtf16Le ? second << 8 | first : first << 8 | second;
  };
  if (form_ == Form::kUtf32) return text.size() < 4 ? WideChar{} : WideChar{unit(0) << 16 | unit(2), 4};
  if (text.size() < 2) return {};
  const char32_t high = unit(0);
  if (form_ != Form::kUcs2 && (high & 0xfc00) == 0xd800 && text.size() >= 4 && (unit(2) & 0xfc00) == 0xdc00) {
    return {0x10000 + ((high & 0x3ff) << 10 | (unit(2) & 0x3ff)), 4};
  }
  return {high, 2};
}

Charset::Converted Charset::write_wide(char* out, std::string_view text) const noexcept {
  bool well_formed = true;
  while (!text.empty()) {
    const WideChar next = first_wide_char(text);
    well_formed = well_formed && next.valid();
    out = write_utf8_char(out, next.valid() ? next.code : U'?');
    text.remove_prefix(next.bytes == 0 ? text.size() : next.bytes);
  }
  return {out, well_formed};
}

const CodeTable& Charset::table() const {
  const CodeTable* known = table_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  // Threads that get here together each make one, and the first to finish wins.
  auto made = std::make_unique<const CodeTable>(name_, *recipe_);
  return table_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace rowtap
