#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sink/template.h"

namespace rowtap::redis {

// The keys that a template gives for one table: fixed texts with gaps between them.
struct KeyPattern {
  enum class Gap : std::uint8_t {
    kInteger,
    kText,  // Without a colon.
    kAny,
  };
  struct Piece {
    std::string lead;
    Gap gap = Gap::kText;
  };

  // What all renderings of the template look like.
  static KeyPattern of(const BoundTemplate& key);

  [[nodiscard]] bool matches(std::string_view key) const;
  // For SCAN; it matches more.
  [[nodiscard]] std::string glob() const;
  // Of two patterns that match a key, that with more fixed text has the better claim to it.
  [[nodiscard]] std::size_t fixed_bytes() const noexcept;
  // They differ at most in what their gaps take.
  [[nodiscard]] bool has_texts_of(const KeyPattern& other) const { return glob() == other.glob(); }
  // What all its keys start with.
  [[nodiscard]] std::string_view start() const noexcept { return pieces.empty() ? tail : pieces.front().lead; }
  // Its fixed texts are at most separators, so that anybody's keys may match.
  [[nodiscard]] bool is_nameless() const noexcept;

  std::vector<Piece> pieces;
  std::string tail;
};

}  // namespace rowtap::redis
