#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "binlog/table_map.h"
#include "value/decimal.h"

namespace rowtap::mysqlbinlog {

// Reads one column's cells and prints them as -v does. Throws ErrorKind::kCorrupt.
class CellText {
 public:
  // With `imitates`, the year 0 and negative times of the old format come out as wrong as from MySQL's program.
  CellText(const MappedColumn& column, bool imitates);

  // `scratch` is overwritten.
  void put_cell(Buffer& out, ByteReader& row, Buffer& scratch) const;

 private:
  char* write_fixed(char* out, ByteReader& row) const;

  FieldType type_;
  std::uint8_t size_;
  std::uint8_t scale_;
  bool prefixed_;
  bool compressed_;
  bool imitates_;
  std::uint32_t length_;
  DecimalLayout decimal_;
};

}  // namespace rowtap::mysqlbinlog
