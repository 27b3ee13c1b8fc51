#pragma once

#include <string_view>

#include "canal/name_filter.h"

namespace rowtap {
class Section;
}

namespace rowtap::canal {

// A pipe's `filter` and `black_filter`.
struct TableChoice {
  static TableChoice read(Section& pipe);

  [[nodiscard]] bool allows_all() const noexcept { return filter.empty() && black_filter.empty(); }
  // Throws as NameFilter does.
  [[nodiscard]] bool allows(std::string_view database, std::string_view table) const {
    return (filter.empty() || filter.matches(database, table)) && !black_filter.matches(database, table);
  }

  NameFilter filter;
  NameFilter black_filter;
};

}  // namespace rowtap::canal
