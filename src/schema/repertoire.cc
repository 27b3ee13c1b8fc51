#include "schema/repertoire.h"

#include <map>
#include <mutex>
#include <unordered_set>

#include "base/utf8.h"
#include "charset/charset.h"

namespace rowtap {
namespace {

using Repertoire = std::unordered_set<std::string>;

Repertoire list_characters(const Charset& charset) {
  Repertoire characters;
  const auto add = [&](const std::string& code) {
    if (charset.char_bytes(code) == code.size()) characters.insert(charset.to_utf8(code));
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

}  // namespace

std::string as_stored_in(const Charset& charset, std::string_view text) {
  if (charset.max_char_bytes() == 4 || (charset.keeps_ascii() && is_ascii(text))) return std::string(text);
  const bool is_unicode = charset.is_utf8() || charset.name() == "ucs2";
  const Charset& utf8 = *Charset::named("utf8mb4", Flavor::kMySql);
  std::string stored;
  while (!text.empty()) {
    const std::string character(text.substr(0, utf8.char_bytes(text)));
    text.remove_prefix(character.size());
    const bool kept = is_unicode ? character.size() < 4 : repertoire_of(charset).contains(character);
    stored += kept ? character : "?";
  }
  return stored;
}

}  // namespace rowtap
