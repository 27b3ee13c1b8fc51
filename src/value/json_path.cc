#include "value/json_path.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/utf8.h"
#include "value/json_binary.h"

namespace rowtap {
namespace {

class PathParser {
 public:
  explicit PathParser(std::string_view text) noexcept : rest_(text) {}

  std::vector<JsonPathLeg> parse() {
    std::vector<JsonPathLeg> legs;
    require(accept("$"));
    while (!rest_.empty()) {
      require(legs.size() < kMaxJsonDepth);
      if (accept(".")) {
        legs.push_back({.key = accept("\"") ? quoted_key() : bare_key()});
      } else {
        legs.push_back(index());
      }
    }
    return legs;
  }

 private:
  // The path stays out of the message, since keys are row data.
  static void require(bool condition) {
    if (!condition) fail(ErrorKind::kCorrupt, "a partial JSON update has a malformed path");
  }

  bool accept(std::string_view token) noexcept {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view take(std::size_t count) {
    require(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  static std::uint32_t number(std::string_view digits, int base) {
    const auto value = parse_number<std::uint32_t>(digits, base);
    require(value.has_value());
    return value.value_or(0);
  }

  JsonPathLeg index() {
    require(accept("["));
    if (accept("last]")) return {.kind = JsonPathLeg::Kind::kIndexFromLast};
    const auto kind = accept("last-") ? JsonPathLeg::Kind::kIndexFromLast : JsonPathLeg::Kind::kIndex;
    const std::uint32_t index = number(take(rest_.find(']')), 10);
    require(accept("]"));
    return {.kind = kind, .index = index};
  }

  std::string bare_key() {
    const std::string_view key = take(std::min(rest_.find_first_of(".[* \"\\"), rest_.size()));
    require(!key.empty());
    return std::string(key);
  }

  std::string quoted_key() {
    std::string key;
    while (true) {
      key += take(rest_.find_first_of("\"\\"));
      if (take(1) == "\"") return key;
      std::array<char, 4> text{};
      key.append(text.data(), write_utf8_char(text.data(), escaped_character()));
    }
  }

  char32_t escaped_character() {
    if (accept("u")) {
      const char32_t code = number(take(4), 16);
      require(!is_surrogate(code));  // Servers spell only control codes this way.
      return code;
    }
    const std::size_t which = std::string_view("\"\\/bfnrt").find(take(1));
    require(which != std::string_view::npos);
    return U"\"\\/\b\f\n\r\t"[which];
  }

  std::string_view rest_;
};

}  // namespace

std::vector<JsonPathLeg> parse_json_path(std::string_view text) { return PathParser(text).parse(); }

}  // namespace rowtap
