#include "config/spelling.h"

#include <algorithm>

#include "base/words.h"
#include "config/section.h"

namespace rowtap {
namespace {

// Longer words are cut, which bounds the work.
constexpr std::size_t kMostLetters = 256;

// Counts letters added, dropped, changed, and swapped with a neighbour.
std::size_t slips_between(std::string_view one, std::string_view other) {
  const std::string from = option_spelling(one.substr(0, kMostLetters));
  const std::string to = option_spelling(other.substr(0, kMostLetters));
  std::vector slips(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        slips[i][j] = i + j;
        continue;
      }
      const std::size_t changed = slips[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      slips[i][j] = std::min({changed, slips[i - 1][j] + 1, slips[i][j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
      }
    }
  }
  return slips.back().back();
}

}  // namespace

bool is_misspelling(std::string_view word, std::string_view meant) {
  return slips_between(word, meant) <= (meant.size() < 6 ? 1 : 2);
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  // `include_tables` means `include` and `keep_for` means `relay_keep_for`, however many letters lie between.
  const auto rank = [word](const std::string& candidate) {
    const bool shares = std::min(word.size(), candidate.size()) >= 3 &&
                        (word.find(candidate) != std::string::npos || candidate.find(word) != std::string::npos);
    const int unshared = shares ? 1 : 2;
    return std::pair(is_misspelling(word, candidate) ? 0 : unshared, slips_between(word, candidate));
  };
  return candidates.empty() ? std::string() : *std::ranges::min_element(candidates, {}, rank);
}

}  // namespace rowtap
