#pragma once

#include <memory>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace rowtap::canal {

// Canal's filter: regular expressions between commas, each for the whole of `db.table`, ignoring case. Immutable.
class NameFilter {
 public:
  NameFilter() = default;
  // Throws ErrorKind::kUsage.
  explicit NameFilter(std::string_view text);

  [[nodiscard]] bool empty() const noexcept { return patterns_.empty(); }
  [[nodiscard]] std::size_t size() const noexcept { return patterns_.size(); }
  // Throws ErrorKind::kUsage if it takes too many steps to tell.
  [[nodiscard]] bool matches(std::string_view name) const;
  [[nodiscard]] bool matches(std::string_view database, std::string_view table) const;

 private:
  std::vector<std::shared_ptr<pcre2_real_code_8>> patterns_;
};

}  // namespace rowtap::canal
