#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>

#include "format/row_printer.h"
#include "rowtap/message_writer.h"

namespace rowtap {

// How one format spells keys and values. MessageWriter decides which messages there are.
class Layout : public RowPrinter {
 public:
  virtual ~Layout() = default;

  // Adds the value to out(), with a line feed.
  virtual void append_line(const Change& change) = 0;
  // For a change to a table with a primary key.
  virtual void append_key(const Change& change, Row row) = 0;
  // The key as a header holds it.
  virtual void append_bare_key(const Change& change, Row row) { append_key(change, row); }
};

// Says each thing once.
class FormatWarnings {
 public:
  explicit FormatWarnings(const FormatOptions& options) : on_warning_(options.on_warning) {}

  // About the change's table, or one of its columns.
  void warn(const Change& change, std::string_view problem);
  void warn(const Change& change, std::size_t column, std::string_view problem);

 private:
  std::function<void(const std::string&)> on_warning_;
  std::unordered_set<std::string> said_;
};

// Throws ErrorKind::kUnsupported, with the change's place and table before the problem.
[[noreturn]] void refuse_change(const Change& change, std::string_view problem);
// Refuses a row that lacks a column.
void require_whole_row(const Change& change, Row row, std::string_view needed_by);

std::unique_ptr<Layout> make_native_layout();
std::unique_ptr<Layout> make_canal_layout(const FormatOptions& options);
// The warnings must outlive these.
std::unique_ptr<Layout> make_debezium_layout(const FormatOptions& options, FormatWarnings& warnings);
std::unique_ptr<Layout> make_maxwell_layout(const FormatOptions& options, FormatWarnings& warnings);

}  // namespace rowtap
