// A table map and rows for it: reading a row and stepping over it take the same bytes, and the output is valid UTF-8.
// One byte has the flavor and the kind of rows, two the length of the map; behind that come the bitmaps and the rows.

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "base/utf8.h"
#include "capture/row_reader.h"
#include "capture/schema_tracker.h"
#include "rowtap/json_writer.h"

namespace rowtap {
namespace {

void check(ByteReader input) {
  const unsigned choice = input.u8();
  const auto kind = static_cast<RowsKind>(choice & 3U);
  const ServerVersion server =
      (choice & 4U) != 0 ? ServerVersion{Flavor::kMariaDb, 101106} : ServerVersion{.number = 90600};
  const Bytes description = input.take(input.u16());
  const std::vector<std::byte> apart(description.begin(), description.end());  // To show overruns.
  Warnings warnings;
  SchemaTracker schemas({.positional = true}, warnings);
  const auto plan = schemas.plan_for(apart, server).plan;
  if (plan->refusal) return;

  const Bytes columns = input.take(bitmap_bytes(plan->cells.size()) * (is_update(kind) ? 2 : 1));
  RowCursor read(*plan, kind, columns, input.rest());
  RowCursor skipped = read;
  Arena arena;
  RowReader reader(arena, warnings);
  std::vector<Value> values(2 * plan->slots);
  const Transaction transaction;
  const std::size_t width = plan->table().columns.size();
  JsonWriter lines;
  while (!read.at_end()) {
    reader.read_row(read, values.data());
    skipped.skip_row();
    lines.append({.operation = Operation::kUpdate,
                  .transaction = &transaction,
                  .table = &plan->table(),
                  .before = {values.data(), width},
                  .after = {values.data() + plan->slots, width}});
    if (read.at_end() != skipped.at_end() || !is_utf8(lines.text())) std::abort();
    lines.clear();
  }
}

}  // namespace
}  // namespace rowtap

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    rowtap::check(rowtap::ByteReader(std::as_bytes(std::span(data, size))));
  } catch (const rowtap::Error&) {
    return 0;
  }
  return 0;
}
