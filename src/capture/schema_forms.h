#pragma once

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "capture/table_shape.h"
#include "schema/catalog.h"

// Catalogs and table shapes as they are stored. Reading throws ErrorKind::kCorrupt.
namespace rowtap {

void write_delta(Buffer& out, const Catalog::Delta& delta);
Catalog::Delta read_delta(ByteReader& in);

void write_shape(Buffer& out, const TableShape& shape);
TableShape read_shape(ByteReader& in);

}  // namespace rowtap
