#include "canal/table_choice.h"

#include "config/section.h"

namespace rowtap::canal {

TableChoice TableChoice::read(Section& pipe) {
  const auto read_filter = [&](std::string_view key) {
    const std::string text = pipe.text(key).value_or("");
    return pipe.origin(key).blame([&] { return NameFilter(text); });
  };
  return {read_filter("filter"), read_filter("black_filter")};
}

}  // namespace rowtap::canal
