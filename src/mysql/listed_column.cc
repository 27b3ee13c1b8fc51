#include "mysql/listed_column.h"

#include "base/fail.h"
#include "charset/charset.h"
#include "schema/element_parser.h"
#include "schema/type_parser.h"

namespace rowtap {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace

const TrackedColumn& ListedColumnReader::of_type(std::string_view type, std::string_view charset_name) {
  std::string key = std::string(charset_name).append(" ").append(type);
  if (const auto found = types_.find(key); found != types_.end()) return found->second;

  const Charset* charset = Charset::named(charset_name.empty() ? "binary" : charset_name, context_.server.flavor);
  if (charset == nullptr) fail(ErrorKind::kSchema, "the character set '{}' is not known", charset_name);
  TokenCursor in(type, context_);
  ColumnSpec spec{.type = parse_type(in)};
  while (parse_type_modifier(in, spec.type)) continue;
  spec.traits.compressed = in.accept("COMPRESSED");
  in.expect_end();
  TrackedColumn tracked = build_column(spec, std::string(charset->name()), context_);
  doubt_rendered_labels(tracked, context_.server);
  if (tracked.column.labels.empty()) tracked.column.declared_type = type;
  return types_.emplace(std::move(key), std::move(tracked)).first->second;
}

// MariaDB lists a default as SQL. MySQL lists its bare text, except for bits and bytes.
std::optional<std::string> ListedColumnReader::default_of(const ListedColumn& listed, const Column& column) const {
  using enum ColumnType;
  if (!listed.default_value || (*listed.default_value == "NULL" && context_.server.is_mariadb())) return std::nullopt;
  const std::string_view text = *listed.default_value;
  const bool is_time = column.type == kTimestamp || column.type == kDateTime;
  if (contains(listed.extra, "DEFAULT_GENERATED") || (is_time && text.starts_with("CURRENT_TIMESTAMP"))) {
    return std::nullopt;
  }
  const bool is_bytes = (column.type == kBinary || column.type == kVarBinary) && context_.server.is_mysql_from(80000);
  if (is_bytes && text == "0x") return "";
  if (!context_.server.is_mariadb_from(100207) && column.type != kBit && !is_bytes) {
    return client_text_to_utf8(text, nullptr);
  }
  try {
    TokenCursor in(text, context_);
    const auto literal = parse_default_value(in);
    return in.at_end() ? default_text(column, literal, context_.server.flavor) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

TrackedColumn ListedColumnReader::read(const ListedColumn& listed) {
  TrackedColumn tracked = of_type(listed.type, listed.charset);
  Column& column = tracked.column;
  column.name = listed.name;
  column.nullable = listed.nullable;
  column.invisible = contains(listed.extra, "INVISIBLE");
  tracked.traits.auto_increment = contains(listed.extra, "auto_increment");
  tracked.traits.is_virtual = contains(listed.extra, "VIRTUAL");
  column.generated =
      tracked.traits.is_virtual || contains(listed.extra, "STORED") || contains(listed.extra, "PERSISTENT");
  if (listed.generation == "ROW START") tracked.traits.versioning = ColumnTraits::Versioning::kRowStart;
  if (listed.generation == "ROW END") tracked.traits.versioning = ColumnTraits::Versioning::kRowEnd;
  column.default_literal = default_of(listed, column);
  return tracked;
}

}  // namespace rowtap
