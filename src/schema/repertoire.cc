#include "schema/repertoire.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/utf8.h"
#include "charset/charset.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

// Each character in UTF-8, with its first code.
using Repertoire = std::unordered_map<std::string, std::string>;

Repertoire list_characters(const Charset& charset) {
  Repertoire characters;
  const auto add = [&](const std::string& code) {
    if (charset.char_bytes(code) == code.size()) characters.emplace(charset.to_utf8(code), code);
  };
  for (int first = 0; first <= 0xff; ++first) {
    add({static_cast<char>(first)});
    if (first < 0x80 || charset.max_char_bytes() == 1) continue;
    for (int second = 0; second <= 0xff; ++second) {
      add({static_cast<char>(first), static_cast<char>(second)});
      // The three-byte codes of ujis and eucjpms.
      if (charset.max_char_bytes() == 3) add({'\x8f', static_cast<char>(first), static_cast<char>(second)});
    }
  }
  return characters;
}

const Repertoire& repertoire_of(const Charset& charset) {
  static std::mutex mutex;
  static std::map<const Charset*, Repertoire> known;
  const std::scoped_lock lock(mutex);
  auto found = known.find(&charset);
  if (found == known.end()) found = known.emplace(&charset, list_characters(charset)).first;
  return found->second;
}

std::string take_character(std::string_view& text) {
  std::string character(text.substr(0, Charset::named("utf8mb4", Flavor::kMySql)->char_bytes(text)));
  text.remove_prefix(character.size());
  return character;
}

}  // namespace

std::optional<std::string> encode(std::string_view text, const Charset& charset) {
  if (charset.is_utf8()) return std::string(text);
  std::string bytes;
  while (!text.empty()) {
    const Repertoire& repertoire = repertoire_of(charset);
    const auto found = repertoire.find(take_character(text));
    if (found == repertoire.end()) return std::nullopt;
    bytes += found->second;
  }
  return bytes;
}

std::string as_stored_in(const Charset& charset, std::string_view text) {
  if (charset.max_char_bytes() == 4 || (charset.keeps_ascii() && is_ascii(text))) return std::string(text);
  const bool is_unicode = charset.is_utf8() || charset.name() == "ucs2";
  std::string stored;
  while (!text.empty()) {
    const std::string character = take_character(text);
    const bool kept = is_unicode ? character.size() < 4 : repertoire_of(charset).contains(character);
    stored += kept ? character : "?";
  }
  return stored;
}

std::optional<std::string> reread(const std::string& text, const Charset* from, const Charset* to) {
  if ((from != nullptr && !from->keeps_ascii()) || (to != nullptr && !to->keeps_ascii())) return std::nullopt;
  // sjis stores a backslash in two bytes.
  if (from != nullptr && from->name() == "sjis" && text.find('\\') != std::string::npos) return std::nullopt;
  if (is_ascii(text)) return text;
  if (from == nullptr || to == nullptr) return std::nullopt;
  const auto bytes = encode(text, *from);
  if (!bytes) return std::nullopt;
  std::string result = client_text_to_utf8(*bytes, to);
  const bool has_loss = std::ranges::count(result, '?') > std::ranges::count(text, '?');
  if (has_loss || as_stored_in(*to, result) != result) return std::nullopt;
  return result;
}

}  // namespace rowtap
