#pragma once

#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/server_version.h"
#include "rowtap/table.h"
#include "rowtap/value.h"

namespace rowtap::sql {

// Throws ErrorKind::kUnsupported unless it is finite.
void append_double(Buffer& out, double number);

// Writes one column's values, as RowReader::keep_stored_bytes() gives them, for the session of format/sql/session.h.
class ColumnLiterals {
 public:
  // `column` must outlive this.
  ColumnLiterals(const Column& column, ServerVersion server);

  [[nodiscard]] const Column& column() const noexcept { return *column_; }
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  // What stores this very value. Throws ErrorKind::kUnsupported if nothing does.
  void append_value(Buffer& out, const Value& value) const;
  // A test that can use a key on the column, and is as loose as its collation.
  void append_lookup(Buffer& out, const Value& value) const;
  // A test that this very value passes, and no other.
  void append_exact_test(Buffer& out, const Value& value) const;
  // Whether append_exact_test() differs from append_lookup().
  [[nodiscard]] bool has_loose_lookup(const Value& value) const noexcept;

 private:
  void append_stored_bytes(Buffer& out, std::string_view bytes) const;
  [[nodiscard]] bool holds_text() const noexcept;

  const Column* column_;
  ServerVersion server_;
  std::string name_;
  // Of ENUM and SET: each label names one member, whatever the collation and the character set.
  bool has_simple_labels_;
};

}  // namespace rowtap::sql
