#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "base/warnings.h"
#include "inspect/mysqlbinlog/headings.h"
#include "inspect/mysqlbinlog/output.h"
#include "inspect/mysqlbinlog/table_text.h"

namespace rowtap::mysqlbinlog {

class LogSchema;

// The events of one row-logged statement. Their headings come first, then all of them in one BINLOG statement, then the
// rows of -v; so the last two are held until the statement ends. Throws ErrorKind::kCorrupt.
class RowBlock {
 public:
  // The arguments must outlive it. `schema` is null if columns go by number.
  RowBlock(const Options& options, Headings& headings, LogSchema* schema, Warnings& warnings);

  // These write the event's heading to `out`. `logged` is the table map before its database was renamed.
  void add_statement_text(Buffer& out, const Entry& entry);
  // False, with nothing written, if the table is filtered out.
  bool add_table_map(Buffer& out, const Entry& entry, const Event& logged, const Format& format);
  void add_rows(Buffer& out, const Entry& entry, const RowsEvent& rows, const Format& format);

  [[nodiscard]] bool leaves_out(TableId table) const { return !left_out_.empty() && left_out_.contains(table); }
  // Whether a statement has begun and not ended.
  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  void end_statement(Output& output);

  // As the last printed GTID event gives it.
  void note_server_version(std::uint64_t version) noexcept { server_version_ = version; }
  // Has the next table maps look their names up again.
  void forget_names() noexcept {
    for (auto& [id, table] : tables_) table.description.clear();
  }

 private:
  struct MappedTable {
    std::string description;
    std::optional<TableText> text;
  };

  void encode(const Entry& entry);
  void encode_unpacked(const Entry& entry, const RowsEvent& rows);
  void compile(TableId id, Bytes description, const Event& logged, const Format& format);
  void put_rows(const Event& event, const RowsEvent& rows, const Format& format);

  const Options* options_;
  Headings* headings_;
  LogSchema* schema_;
  Warnings* warnings_;

  std::uint64_t server_version_ = 0;
  bool is_open_ = false;
  HeldText encoded_;
  HeldText decoded_;
  std::unordered_set<TableId> left_out_;
  std::unordered_map<TableId, MappedTable> tables_;
  std::size_t compiled_columns_ = 0;
  Buffer scratch_;
};

}  // namespace rowtap::mysqlbinlog
