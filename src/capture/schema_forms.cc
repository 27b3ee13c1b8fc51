#include "capture/schema_forms.h"

#include <algorithm>

#include "base/archive.h"
#include "change/serial.h"

// These lists, and the numbers of the enums in them, are a stored format: a change needs a new version of the relay
// log, of the schema history and of StreamCheckpoint. Each names all the members of its struct, so that a new one can't
// be forgotten.
namespace rowtap {

static_assert(sizeof(std::size_t) == sizeof(std::uint64_t));

void fields(auto& archive, ObjectName& value) {
  auto& [database, table] = value;
  archive(database, table);
}

void fields(auto& archive, Column& value) {
  auto& [name, type, declared, length, scale, is_unsigned, nullable, generated, invisible, charset, labels, literal] =
      value;
  archive(name, type, declared, length, scale, is_unsigned, nullable, generated, invisible, charset, labels, literal);
}

void fields(auto& archive, ColumnTraits& value) {
  auto& [versioning, is_virtual, auto_increment, compressed] = value;
  archive(versioning, is_virtual, auto_increment, compressed);
}

void fields(auto& archive, KeyPart& value) {
  auto& [column, prefix, descending] = value;
  archive(column, prefix, descending);
}

void fields(auto& archive, Key& value) {
  auto& [name, kind, parts, implicit, may_be_implicit, name_inherited, long_hash, without_overlaps] = value;
  archive(name, kind, parts, implicit, may_be_implicit, name_inherited, long_hash, without_overlaps);
}

void fields(auto& archive, NamedConstraints& value) {
  auto& [checks, foreign_keys] = value;
  archive(checks, foreign_keys);
}

void fields(auto& archive, Period& value) {
  auto& [name, start, end] = value;
  archive(name, start, end);
}

void fields(auto& archive, DoubtfulLabel& value) {
  auto& [column, label] = value;
  archive(column, label);
}

void fields(auto& archive, TableDefinition& value) {
  auto& [kind, columns, traits, doubtful, keys, uncertain, constraints, charset, engine, flavor, versioned, period] =
      value;
  archive(kind, columns, traits, doubtful, keys, uncertain, constraints, charset, engine, flavor, versioned, period);
  if (traits.size() != columns.size()) fail(ErrorKind::kCorrupt, "a stored table's columns don't add up");
}

template <typename Archive>
void fields(Archive& archive, TableEntry& value) {
  auto& [name, presence, definition, reason] = value;
  bool is_defined = definition != nullptr;
  archive(name, presence, reason, is_defined);
  if (!is_defined) return;
  if constexpr (Archive::kReads) {
    auto read = std::make_shared<TableDefinition>();
    archive(*read);
    definition = std::move(read);
  } else {
    archive(*definition);
  }
}

void fields(auto& archive, DatabaseEntry& value) {
  auto& [name, presence, charset, complete, reason] = value;
  archive(name, presence, charset, complete, reason);
}

void fields(auto& archive, Catalog::Temporary& value) {
  auto& [thread_id, table] = value;
  archive(thread_id, table);
}

void fields(auto& archive, Catalog::Delta& value) {
  auto& [is_whole, settings, removed_databases, databases, removed_tables, tables, temporaries] = value;
  auto& [lower_case_table_names, complete] = settings;
  archive(is_whole, lower_case_table_names, complete, removed_databases, databases, removed_tables, tables,
          temporaries);
}

void fields(auto& archive, TableShape& value) {
  [[maybe_unused]] auto& [table, logged, row_end, is_sequence, doubtful, problem] = value;
  [[maybe_unused]] auto& [database, name, columns, primary_key, schema_known, serial] = table;
  archive(database, name, columns, primary_key, schema_known, logged, row_end, is_sequence, doubtful);
}

void write_delta(Buffer& out, const Catalog::Delta& delta) { ArchiveWriter{out}(delta); }

Catalog::Delta read_delta(ByteReader& in) {
  Catalog::Delta delta;
  ArchiveReader{in}(delta);
  return delta;
}

void write_shape(Buffer& out, const TableShape& shape) { ArchiveWriter{out}(shape); }

TableShape read_shape(ByteReader& in) {
  TableShape shape;
  ArchiveReader{in}(shape);
  const auto is_column = [&](std::optional<std::size_t> index) {
    return !index || *index < shape.table.columns.size();
  };
  if (!std::ranges::all_of(shape.table.primary_key, is_column) || !std::ranges::all_of(shape.columns, is_column) ||
      (shape.row_end && *shape.row_end >= shape.columns.size())) {
    fail(ErrorKind::kCorrupt, "a stored table names a column that it lacks");
  }
  shape.table.serial = next_serial();
  return shape;
}

}  // namespace rowtap
