#include "inspect/mysqlbinlog/row_block.h"

#include <array>

#include "base/cache_limit.h"
#include "base/hex.h"
#include "binlog/query_event.h"
#include "inspect/mysqlbinlog/log_schema.h"
#include "inspect/mysqlbinlog/text.h"

namespace rowtap::mysqlbinlog {
namespace {

// What follows the table id in a table map or a rows event: the flags, then the rest.
ByteReader behind_table_id(const Event& event, const Format& format) {
  ByteReader reader(event.body);
  read_table_id(reader, format);
  return reader;
}

bool has_extra_data(EventType type) noexcept {
  return type >= EventType::kWriteRows && type <= EventType::kPartialUpdateRows;
}

void put_flags(Buffer& out, unsigned flags) {
  constexpr std::array<std::string_view, 4> kNames = {" STMT_END_F", " NO_FOREIGN_KEY_CHECKS_F",
                                                      " RELAXED_UNIQUE_CHECKS_F", " COMPLETE_ROWS_F"};
  if (flags != 0) out.append(" flags:");
  for (std::size_t bit = 0; bit < kNames.size(); ++bit) {
    if ((flags >> bit & 1) != 0) out.append(kNames[bit]);
  }
  const unsigned others = flags >> kNames.size() << kNames.size();
  if (others != 0) out.append(fmt::format(" UNKNOWN_FLAG(0x{:x})", others));
}

void put_extra_data(Buffer& out, ByteReader extra, RowsKind kind) {
  enum Tag { kNdb = 0, kPartition = 1 };
  while (!extra.at_end()) {
    const unsigned tag = extra.u8();
    if (tag == kNdb) {
      // The length counts itself and the format.
      const std::uint64_t size = extra.u8() - std::uint64_t{2};
      put(out, "### Extra row ndb info: data_format: ", extra.u8(), ", len: ", size,
          ", data: ", size == 0 ? "\"\"" : "0x");
      out.append(hex_of(extra.text(size), kCapitalHexDigits));
    } else if (tag == kPartition) {
      const std::uint16_t target = extra.u16();
      out.append("### Extra row info for partitioning: ");
      if (is_update(kind)) put(out, "source_partition: ", extra.u16(), " target_");
      put(out, "partition: ", target);
    } else {
      return;
    }
    out.push_back('\n');
  }
}

}  // namespace

RowBlock::RowBlock(const Options& options, Headings& headings, LogSchema* schema, Warnings& warnings)
    : options_(&options), headings_(&headings), schema_(schema), warnings_(&warnings) {}

void RowBlock::add_statement_text(Buffer& out, const Entry& entry) {
  is_open_ = true;
  const bool is_annotation = entry.event.type == EventType::kAnnotateRows;
  if (options_->short_form || (options_->verbosity < 2 && !is_annotation)) return;
  headings_->put_heading(out, entry);
  out.append(is_annotation ? "\tAnnotate_rows:\n" : "\tRows_query\n");
  const std::string_view sql = parse_rows_query(entry.event);
  if (is_annotation) return put_commented(out, "#Q> ", sql);
  put_commented(out, "# ", sql.substr(0, sql.find('\0')));
  encode(entry);
}

bool RowBlock::add_table_map(Buffer& out, const Entry& entry, const Event& logged, const Format& format) {
  constexpr unsigned kGeneratedKey = 4;
  constexpr std::uint64_t kFirstWithGeneratedKeys = 80030;
  const auto [id, description] = split_table_map(entry.event, format);
  const TableMap name = parse_mapped_name(description);
  if ((options_->database && name.database != *options_->database) ||
      (options_->tables && !options_->tables->wants_table(name.database, name.table))) {
    left_out_.insert(id);
    return false;
  }
  is_open_ = true;
  if (options_->short_form) return true;
  headings_->put_heading(out, entry);
  put(out, "\tTable_map: `", name.database, "`.`", name.table, "` mapped to number ", static_cast<std::uint64_t>(id),
      '\n');
  if (server_version_ >= kFirstWithGeneratedKeys) {
    put(out, "# has_generated_invisible_primary_key=",
        (behind_table_id(entry.event, format).u16() & kGeneratedKey) != 0 ? '1' : '0', '\n');
  }
  encode(entry);
  if (options_->verbosity > 0) compile(id, description, logged, format);
  return true;
}

void RowBlock::compile(TableId id, Bytes description, const Event& logged, const Format& format) {
  MappedTable& table = tables_[id];
  if (table.text && table.description == as_text(description)) return;
  const TableMap map = parse_table_map(description, format.server);
  // MySQL's program reads neither MariaDB's logs nor those from before 5.6, so there no script expects its faults.
  TableText::Style style{.with_types = options_->verbosity > 1,
                         .imitates = format.server.is_mysql_from(50600) && schema_ == nullptr};
  if (schema_ != nullptr) {
    style.names =
        schema_->names_of(parse_table_map(split_table_map(logged, format).description, format.server), format.server);
  }
  table.text.emplace(map, style);
  table.description = as_text(description);
  compiled_columns_ += map.columns.size();
}

void RowBlock::add_rows(Buffer& out, const Entry& entry, const RowsEvent& rows, const Format& format) {
  constexpr std::array<std::string_view, 4> kKinds = {"Write_rows", "Update_rows", "Update_rows_partial",
                                                      "Delete_rows"};
  is_open_ = true;
  if (options_->short_form) return;
  headings_->put_heading(out, entry);
  put(out, '\t', kKinds[static_cast<std::size_t>(rows.kind)], ": table id ", static_cast<std::uint64_t>(rows.table_id));
  put_flags(out, behind_table_id(entry.event, format).u16());
  out.push_back('\n');
  if (entry.event.type >= EventType::kWriteRowsCompressedV1) {
    encode_unpacked(entry, rows);
  } else {
    encode(entry);
  }
  if (options_->verbosity > 0) put_rows(entry.event, rows, format);
}

void RowBlock::put_rows(const Event& event, const RowsEvent& rows, const Format& format) {
  Buffer& out = decoded_.end();
  if (has_extra_data(event.type)) {
    ByteReader reader = behind_table_id(event, format);
    reader.skip(2);
    put_extra_data(out, ByteReader(reader.take(reader.u16() - std::uint64_t{2})), rows.kind);
  }
  const auto table = tables_.find(rows.table_id);
  if (table == tables_.end()) {
    return put(out, "### Row event for unknown table #", static_cast<std::uint64_t>(rows.table_id));
  }
  TableText& text = *table->second.text;
  if (!text.put_rows(out, rows, scratch_) && warnings_->is_new("geometry in " + text.name())) {
    warnings_->warn(fmt::format(
        "like MySQL's program, -v shows no rows of {} from its first geometry on; add --column-names to see them all",
        text.name()));
  }
}

void RowBlock::encode(const Entry& entry) {
  if (options_->base64_output == Base64Output::kDecodeRows) return;
  if (encoded_.empty()) encoded_.end().append("\nBINLOG '\n");
  put_base64_lines(encoded_.end(), entry.whole);
}

// MariaDB's BINLOG statement takes no compressed events.
void RowBlock::encode_unpacked(const Entry& entry, const RowsEvent& rows) {
  using enum EventType;
  const bool is_v1 = entry.event.type < kWriteRowsCompressed;
  Event header = entry.event;
  header.type =
      static_cast<EventType>(static_cast<int>(header.type) + static_cast<int>(is_v1 ? kWriteRowsV1 : kWriteRows) -
                             static_cast<int>(is_v1 ? kWriteRowsCompressedV1 : kWriteRowsCompressed));
  const Bytes fields(header.body.data(), rows.columns.data() + rows.columns.size());
  encode(make_entry(header, {fields, rows.rows}, entry.has_checksum, scratch_));
}

void RowBlock::end_statement(Output& output) {
  if (!encoded_.empty()) {
    put(encoded_.end(), '\'', kEnd);
    encoded_.move_to(output);
  }
  decoded_.move_to(output);
  is_open_ = false;
  if (!left_out_.empty()) left_out_.clear();
  if (compiled_columns_ > kMostCachedColumns) {
    tables_.clear();
    compiled_columns_ = 0;
  }
}

}  // namespace rowtap::mysqlbinlog
