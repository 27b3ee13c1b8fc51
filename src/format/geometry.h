#pragma once

#include <cstdint>
#include <optional>

#include "base/buffer.h"

namespace rowtap {

// The value of a geometry column. A server may also store bytes that are none, such as an empty value.
struct Geometry {
  struct Point {
    double x = 0;
    double y = 0;
  };

  enum class Spelling : std::uint8_t {
    // The Java Topology Suite's: no exponents, and any byte but 0 means little-endian.
    kTopologySuite,
    // Elasticsearch and OpenSearch read the points of a MULTIPOINT only without brackets.
    kSearch,
  };

  // Nothing if the bytes are too few. It is a view of them.
  static std::optional<Geometry> from_column(Bytes bytes) noexcept;

  // Nothing unless it is one point.
  [[nodiscard]] std::optional<Point> as_point() const;
  // Well-known text without the SRID: `LINESTRING (0 0, 1.5 2)`. Coordinates are in the stored order, which has the
  // longitude first. False, with nothing added, if the WKB is not valid or a coordinate is not finite.
  [[nodiscard]] bool append_text(Buffer& out, Spelling spelling) const;

  std::uint32_t srid = 0;
  Bytes wkb;
};

}  // namespace rowtap
