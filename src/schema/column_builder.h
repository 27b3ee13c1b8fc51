#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "schema/schema_edit.h"

namespace rowtap {

constexpr std::uint32_t kTinyBlobBytes = 0xff;
constexpr std::uint32_t kBlobBytes = 0xffff;
constexpr std::uint32_t kMediumBlobBytes = 0xffffff;
constexpr std::uint32_t kLongBlobBytes = 0xffffffff;

// A column with all that moves along when its place changes.
struct TrackedColumn {
  Column column;
  ColumnTraits traits;
  std::vector<std::size_t> doubtful_labels;
};

// Settles what the definition left open as the server does. `table_charset` is empty if it is not known.
TrackedColumn build_column(const ColumnSpec& spec, const std::string& table_charset, const StatementContext& context);

// CONVERT TO CHARACTER SET. A TEXT column that was there before grows to hold as many characters as it did.
void convert_column(TrackedColumn& tracked, const std::string& charset, const ServerVersion& server);

// Doubts the labels in which the server's own rendering may have put a question mark for something else.
void doubt_rendered_labels(TrackedColumn& tracked, const ServerVersion& server);

// Brings declared_type in line with the labels.
void redeclare_labels(Column& column);

std::optional<std::string> default_text(const Column& column, const std::optional<Literal>& literal, Flavor flavor);

constexpr bool is_text_or_blob(ColumnType type) noexcept {
  return type == ColumnType::kText || type == ColumnType::kBlob;
}

constexpr bool is_short_string(ColumnType type) noexcept {
  using enum ColumnType;
  return type == kChar || type == kVarChar || type == kBinary || type == kVarBinary;
}

// 1 where there is no character set, or it is not known.
unsigned max_char_bytes(const Column& column, Flavor flavor);

}  // namespace rowtap
