#include "config/variables.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/fail.h"
#include "base/url.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

struct Piece {
  std::string text;
  bool is_variable = false;
};

bool is_word_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_';
}

[[noreturn]] void refuse_form() {
  fail(ErrorKind::kUsage, "a variable is written ${{NAME}} or ${{NAME:-default}}; write $${{ for a literal ${{");
}

std::string value_of(std::string_view reference) {
  const std::size_t mark = reference.find(":-");
  const std::string name(reference.substr(0, mark));
  if (name.empty() || !std::ranges::all_of(name, is_word_letter) || reference.find("${") != kNowhere) refuse_form();
  const char* value = std::getenv(name.c_str());
  if (mark != kNowhere && (value == nullptr || *value == '\0')) return std::string(reference.substr(mark + 2));
  if (value == nullptr) {
    fail(ErrorKind::kUsage,
         "the environment variable {0} is not set; set it, give a default as ${{{0}:-default}}, or write $${{ for a "
         "literal ${{",
         name);
  }
  return value;
}

std::vector<Piece> pieces_of(std::string_view text) {
  std::vector<Piece> pieces;
  for (std::size_t start = text.find("${"); start != kNowhere; start = text.find("${")) {
    if (start > 0 && text[start - 1] == '$') {
      pieces.push_back({std::string(text.substr(0, start)) + '{'});
      text.remove_prefix(start + 2);
      continue;
    }
    const std::size_t end = text.find('}', start);
    if (end == kNowhere) refuse_form();
    pieces.push_back({std::string(text.substr(0, start))});
    pieces.push_back({value_of(text.substr(start + 2, end - start - 2)), true});
    text.remove_prefix(end + 1);
  }
  pieces.push_back({std::string(text)});
  return pieces;
}

bool ends_in_authority(std::string_view text) {
  text = without_blanks(text);
  const std::size_t end = text.find("://");
  const auto is_scheme_letter = [](char letter) { return is_word_letter(letter) || letter == '+' || letter == '-'; };
  return end != kNowhere && std::ranges::all_of(text.substr(0, end), is_scheme_letter) &&
         text.find_first_of("/?#", end + 3) == kNowhere;
}

// Only what the file itself says gives a URL its structure.
bool credentials_end_after(const std::vector<Piece>& pieces, std::size_t index) {
  for (; index < pieces.size(); ++index) {
    if (pieces[index].is_variable) continue;
    const std::size_t mark = pieces[index].text.find_first_of("@/?#");
    if (mark != kNowhere) return pieces[index].text[mark] == '@';
  }
  return false;
}

}  // namespace

std::string expand_variables(std::string_view text) {
  const std::vector<Piece> pieces = pieces_of(text);
  std::string expanded;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const bool in_credentials =
        pieces[i].is_variable && ends_in_authority(expanded) && credentials_end_after(pieces, i);
    expanded += in_credentials ? percent_encoded(pieces[i].text) : pieces[i].text;
  }
  return expanded;
}

}  // namespace rowtap
