#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "config/section.h"
#include "rowtap/change.h"

namespace rowtap {

// Text with placeholders: {column}, {column|raw}, {`any name`}, {db}, {table} and {pk}. {{ and }} are braces.
struct Template {
  enum class Source : std::uint8_t { kColumn, kDatabase, kTable, kPrimaryKey };
  struct Placeholder {
    // The text before it.
    std::string lead;
    Source source = Source::kColumn;
    std::string column;
    bool raw = false;
  };

  // Throws ErrorKind::kUsage.
  static Template parse(std::string text, SettingOrigin origin);

  [[nodiscard]] bool uses(Source source) const noexcept;
  [[nodiscard]] bool depends_on_row() const noexcept { return uses(Source::kColumn) || uses(Source::kPrimaryKey); }
  // Throws ErrorKind::kUsage if escaping could not keep the values of two columns apart.
  void require_separators() const;

  std::string text;
  SettingOrigin origin;
  std::vector<Placeholder> placeholders;
  std::string tail;
};

// Whether `%`, `:` and the character that parts a value from the next are written as %XX.
enum class Escaping : std::uint8_t { kNever, kIfComposite, kAlways };

// A template for the rows of one table.
class BoundTemplate {
 public:
  // The place of one column's value.
  struct Slot {
    std::string lead;
    ColumnType type = ColumnType::kText;
    bool is_raw = false;
    // In the template; `escapes` is off for the lone column under kIfComposite.
    bool may_escape = false;
    bool escapes = false;
    char separator = ':';
  };

  BoundTemplate() = default;
  // Throws ErrorKind::kUsage if the table lacks a column.
  BoundTemplate(const Template& from, const Table& table, Escaping escaping);

  // Replaces `out`. NULL gives no text.
  void render(Row row, Buffer& out) const;
  [[nodiscard]] bool meets_null(Row row) const noexcept;
  [[nodiscard]] const std::vector<std::size_t>& columns() const noexcept { return columns_; }
  [[nodiscard]] bool is_one_column() const noexcept;
  [[nodiscard]] const std::vector<Slot>& slots() const noexcept { return slots_; }
  // What follows the last slot; without one, the whole text.
  [[nodiscard]] const std::string& tail() const noexcept { return tail_; }

 private:
  std::vector<Slot> slots_;
  // One for each slot.
  std::vector<std::size_t> columns_;
  std::string tail_;
};

// Stands in for a table of which only the name is known: it has the template's columns, as text, and a key of one.
Table table_for(const Template& key, std::string_view database, std::string_view name);

}  // namespace rowtap
