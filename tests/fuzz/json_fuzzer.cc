// Binary JSON and partial updates: any input is either refused as corrupt or gives valid JSON of a bounded size.
// The first byte is the length of the edits, which follow it; the rest is the document.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "base/utf8.h"
#include "rowtap/error.h"
#include "value/json_binary.h"

namespace rowtap {
namespace {

// The grammar of RFC 8259, with the spaces that MySQL puts in. Each function consumes what it matches.
class JsonGrammar {
 public:
  static bool matches(std::string_view text) {
    JsonGrammar grammar(text);
    return grammar.value() && grammar.rest_.empty();
  }

 private:
  explicit JsonGrammar(std::string_view text) : rest_(text) {}

  bool token(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool one_of(std::string_view choices) {
    return !rest_.empty() && choices.find(rest_.front()) != std::string_view::npos && token(rest_.substr(0, 1));
  }
  bool digit() { return one_of("0123456789"); }
  bool digits() {
    bool any = false;
    while (digit()) any = true;
    return any;
  }
  bool number() {
    token("-");
    if (!token("0") && !digits()) return false;
    if (token(".") && !digits()) return false;
    if (!token("e")) return true;
    token("-");
    return digits();
  }
  bool escape() { return one_of("\"\\bfnrt") || (token("u00") && one_of("01") && one_of("0123456789abcdef")); }
  bool rest_of_string() {
    while (!token("\"")) {
      if (rest_.empty() || static_cast<unsigned char>(rest_.front()) < 0x20) return false;
      if (!token("\\")) {
        rest_.remove_prefix(1);
      } else if (!escape()) {
        return false;
      }
    }
    return true;
  }
  bool rest_of_container(std::string_view close) {
    if (token(close)) return true;
    do {
      if (close == "}" && !(token("\"") && rest_of_string() && token(": "))) return false;
      if (!value()) return false;
    } while (token(", "));
    return token(close);
  }
  bool value() {
    if (token("{")) return rest_of_container("}");
    if (token("[")) return rest_of_container("]");
    if (token("\"")) return rest_of_string();
    return token("null") || token("true") || token("false") || number();
  }

  std::string_view rest_;
};

void require(bool condition) {
  if (!condition) std::abort();
}

void check(Bytes input) {
  const std::size_t edits_size = std::min(std::to_integer<std::size_t>(input[0]), input.size() - 1);
  const std::vector<std::byte> edits(input.begin() + 1, input.begin() + 1 + edits_size);  // Apart, to show overruns.
  const Bytes document = input.subspan(1 + edits_size);
  const ServerVersion server = {Flavor::kMySql, input.size() % 2 == 0 ? 50720U : 80402U};
  Buffer text;
  try {
    if (edits.empty()) {
      append_json_text(text, document, server);
    } else {
      append_edited_json_text(text, document, edits, server);
    }
  } catch (const Error& error) {
    return require(error.kind() == ErrorKind::kCorrupt);
  }
  require(is_utf8(text.text()) && JsonGrammar::matches(text.text()));
  require(text.size() <= kMaxJsonGrowth * input.size());
}

}  // namespace
}  // namespace rowtap

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size != 0) rowtap::check(std::as_bytes(std::span(data, size)));
  return 0;
}
