#pragma once

#include <cstdint>
#include <optional>

#include "base/buffer.h"

namespace rowtap {

// The value of a geometry column. The servers also store bytes that are none, as when such a column is added to rows.
struct Geometry {
  struct Point {
    double x = 0;
    double y = 0;
  };

  // Nothing if the bytes are too few. It is a view of them.
  static std::optional<Geometry> from_column(Bytes bytes) noexcept;

  // Nothing unless it is one point.
  [[nodiscard]] std::optional<Point> as_point() const;
  // `LINESTRING (0 0, 1.5 2)`, as the Java Topology Suite spells it. False, with nothing added, if the WKB is not valid.
  bool append_text(Buffer& out) const;

  std::uint32_t srid = 0;
  Bytes wkb;
};

}  // namespace rowtap
