#include "canal/name_filter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/fail.h"

namespace rowtap::canal {
namespace {

constexpr std::size_t kMostPatterns = 20'000;
constexpr std::size_t kMostCompiledBytes = std::size_t{8} << 20;
// For one name. The patterns share them, though each gets enough for any that is not exponential.
constexpr std::size_t kMostSteps = 1'000'000;
constexpr std::size_t kLeastSteps = 10'000;
constexpr std::uint32_t kMostHeapKibibytes = 1024;

// A comma inside brackets, as in `t{1,3}`, belongs to its pattern.
std::vector<std::string_view> split_patterns(std::string_view text) {
  std::vector<std::string_view> patterns;
  std::size_t start = 0;
  int depth = 0;
  bool is_in_class = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (letter == '\\') {
      ++i;
    } else if (is_in_class || letter == '[') {
      is_in_class = letter != ']';
    } else if (letter == '(' || letter == '{') {
      ++depth;
    } else if (letter == ')' || letter == '}') {
      depth = std::max(depth - 1, 0);
    } else if (letter == ',' && depth == 0) {
      patterns.push_back(text.substr(start, i - start));
      start = i + 1;
    }
  }
  patterns.push_back(text.substr(start));
  std::erase(patterns, std::string_view());
  return patterns;
}

PCRE2_SPTR units_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

NameFilter::NameFilter(std::string_view text) {
  constexpr std::uint32_t kOptions =
      PCRE2_ANCHORED | PCRE2_ENDANCHORED | PCRE2_CASELESS | PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF;
  std::size_t compiled_bytes = 0;
  for (const std::string_view pattern : split_patterns(text)) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code* const code = pcre2_compile(units_of(pattern), pattern.size(), kOptions, &error, &offset, nullptr);
    if (code == nullptr) {
      std::array<PCRE2_UCHAR, 256> reason{};
      pcre2_get_error_message(error, reason.data(), reason.size());
      fail(ErrorKind::kUsage, "pattern {} of the filter is not a regular expression: {}, at its byte {}",
           patterns_.size() + 1, reinterpret_cast<const char*>(reason.data()), offset);
    }
    patterns_.emplace_back(code, pcre2_code_free);
    std::size_t size = 0;
    pcre2_pattern_info(code, PCRE2_INFO_SIZE, &size);
    compiled_bytes += size;
    if (patterns_.size() > kMostPatterns || compiled_bytes > kMostCompiledBytes) {
      fail(ErrorKind::kUsage, "the filter is too large; use fewer or simpler patterns");
    }
  }
}

bool NameFilter::matches(std::string_view database, std::string_view table) const {
  return !empty() && matches(fmt::format("{}.{}", database, table));
}

bool NameFilter::matches(std::string_view name) const {
  if (empty()) return false;
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data(pcre2_match_data_create(1, nullptr),
                                                                            pcre2_match_data_free);
  const std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> limits(pcre2_match_context_create(nullptr),
                                                                                    pcre2_match_context_free);
  if (!data || !limits) throw std::bad_alloc();
  pcre2_set_match_limit(limits.get(), static_cast<std::uint32_t>(std::max(kMostSteps / patterns_.size(), kLeastSteps)));
  pcre2_set_heap_limit(limits.get(), kMostHeapKibibytes);
  return std::ranges::any_of(patterns_, [&](const auto& pattern) {
    const int result = pcre2_match(pattern.get(), units_of(name), name.size(), 0, 0, data.get(), limits.get());
    if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
      fail(ErrorKind::kUsage, "the filter takes too many steps to tell whether it matches {}; use a simpler one", name);
    }
    return result >= 0;
  });
}

}  // namespace rowtap::canal
