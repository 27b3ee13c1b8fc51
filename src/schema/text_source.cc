#include "schema/text_source.h"

#include <algorithm>

#include "charset/charset.h"

namespace rowtap {

TextSource::TextSource(std::unique_ptr<Input> input) : input_(std::move(input)) {
  while (raw_.size() < 4 && read_more(raw_)) continue;
  // Without a mark, UTF-16 shows in the zero bytes of the first two characters, which are ASCII.
  const auto zeros_at = [&](std::size_t first) { return raw_.size() >= 4 && raw_[first] == 0 && raw_[first + 2] == 0; };
  if (raw_.starts_with("\xff\xfe") || raw_.starts_with("\xfe\xff")) {
    utf16_ = raw_[0] == '\xff' ? "utf16le" : "utf16";
    raw_.erase(0, 2);
  } else if (zeros_at(0) != zeros_at(1)) {
    utf16_ = zeros_at(1) ? "utf16le" : "utf16";
  } else {
    window_.swap(raw_);
    if (window_.starts_with("\xef\xbb\xbf")) start_ = 3;
  }
}

bool TextSource::read_more(std::string& into) {
  constexpr std::size_t kChunkBytes = std::size_t{64} << 10U;
  if (ended_) return false;
  const std::size_t held = into.size();
  into.resize(held + kChunkBytes);
  into.resize(held + input_->read({into.data() + held, kChunkBytes}));
  ended_ = into.size() == held;
  return !ended_;
}

void TextSource::refill(std::size_t size) {
  if (ended_ && raw_.size() < 2) return;
  window_.erase(0, start_);
  start_ = 0;
  for (bool more = true; more && window_.size() < size;) {
    more = read_more(is_transcoded() ? raw_ : window_);
    if (raw_.size() < 2) continue;
    std::size_t whole = raw_.size() / 2 * 2;
    const auto last_high_byte = static_cast<unsigned char>(raw_[whole - (utf16_ == "utf16" ? 2 : 1)]);
    if (more && (last_high_byte & 0xfcU) == 0xd8) whole -= 2;  // The first half of a surrogate pair.
    window_ += Charset::named(utf16_, Flavor::kMySql)->to_utf8(std::string_view(raw_).substr(0, whole));
    raw_.erase(0, whole);
  }
}

void TextSource::skip(std::size_t size) {
  if (size == 0) return;
  const std::string_view passed = std::string_view(window_).substr(start_, size);
  line_ += static_cast<std::size_t>(std::ranges::count(passed, '\n'));
  at_line_start_ = passed.back() == '\n';
  start_ += size;
}

}  // namespace rowtap
