#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

namespace rowtap {

// Appends a geometry column's value, which is an SRID and then WKB, as well-known text without the SRID: `POINT (1 2)`.
// Coordinates are in the stored order, which has the longitude first. False if the bytes are no geometry, or have a
// coordinate that is not finite; `out` then has a part of it.
[[nodiscard]] bool append_well_known_text(Buffer& out, Bytes geometry);

}  // namespace rowtap
