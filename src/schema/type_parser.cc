#include "schema/type_parser.h"

#include <array>

#include "base/column_types.h"
#include "base/fail.h"
#include "charset/charset.h"
#include "schema/ascii.h"
#include "schema/column_builder.h"
#include "schema/sql_mode.h"

namespace rowtap {
namespace {

using enum ColumnType;

constexpr Choices kCharsetKeywords = "CHARACTER SET|CHAR SET|CHARSET";

struct TypeName {
  Choices spellings;
  ColumnType type;
  std::string_view charset = {};
  std::uint32_t max_bytes = 0;
};

// A spelling comes before those that it starts with.
constexpr auto kTypeNames = std::to_array<TypeName>({
    {"INT|INTEGER|INT4", kInt},
    {"VARCHAR|VARCHARACTER|VARCHAR2|CHAR VARYING|CHARACTER VARYING", kVarChar},
    {"BIGINT|INT8", kBigInt},
    {"TINYINT|INT1", kTinyInt},
    {"SMALLINT|INT2", kSmallInt},
    {"MEDIUMINT|MIDDLEINT|INT3", kMediumInt},
    {"DATETIME", kDateTime},
    {"TIMESTAMP", kTimestamp},
    {"DATE", kDate},
    {"TIME", kTime},
    {"YEAR|SQL_TSI_YEAR", kYear},
    {"DECIMAL|DEC|NUMERIC|FIXED", kDecimal},
    {"FLOAT|FLOAT4", kFloat},
    {"DOUBLE PRECISION|DOUBLE|FLOAT8", kDouble},
    {"BIT", kBit},
    {"CHAR|CHARACTER", kChar},
    {"NVARCHAR|NCHAR VARCHAR|NCHAR VARCHARACTER|NCHAR VARYING|NATIONAL VARCHAR|NATIONAL VARCHARACTER|"
     "NATIONAL CHAR VARYING|NATIONAL CHARACTER VARYING",
     kVarChar, "utf8mb3"},
    {"NCHAR|NATIONAL CHAR|NATIONAL CHARACTER", kChar, "utf8mb3"},
    {"BINARY", kChar, "binary"},
    {"VARBINARY|RAW", kVarChar, "binary"},
    {"TEXT", kText},
    {"BLOB", kText, "binary"},
    {"TINYTEXT", kText, {}, kTinyBlobBytes},
    {"TINYBLOB", kText, "binary", kTinyBlobBytes},
    {"MEDIUMBLOB|LONG VARBINARY", kText, "binary", kMediumBlobBytes},
    {"MEDIUMTEXT|LONG VARCHAR|LONG VARCHARACTER|LONG CHAR VARYING|LONG CHARACTER VARYING|LONG",
     kText,
     {},
     kMediumBlobBytes},
    {"LONGTEXT|CLOB", kText, {}, kLongBlobBytes},
    {"LONGBLOB", kText, "binary", kLongBlobBytes},
    {"ENUM", kEnum},
    {"SET", kSet},
    {"JSON", kJson},
    {"VECTOR", kVector},
    {"UUID", kUuid},
    {"INET4", kInet4},
    {"INET6", kInet6},
});

// MariaDB lets a type be taken from another mode's set: mariadb_schema.date.
std::uint64_t parse_type_mode(TokenCursor& in, std::string& qualified_type) {
  std::uint64_t mode = in.context().sql_mode;
  if (!in.server().is_mariadb()) mode &= ~sql_mode::kOracle;
  if (!in.at(".", 1)) return mode;
  const std::string schema = to_lower(in.name());
  in.expect(".");
  mode &= ~(sql_mode::kOracle | sql_mode::kMaxDb);
  if (schema == "oracle_schema") {
    mode |= sql_mode::kOracle;
  } else if (schema == "maxdb_schema") {
    mode |= sql_mode::kMaxDb;
  } else if (schema != "mariadb_schema") {
    in.reject();
  }
  qualified_type = in.name();
  return mode;
}

TypeSpec parse_type_name(TokenCursor& in) {
  if (in.accept("BOOL|BOOLEAN")) return {.type = kTinyInt, .length = 1};
  if (in.accept("REAL")) return {.type = (in.context().sql_mode & sql_mode::kRealAsFloat) != 0 ? kFloat : kDouble};
  if (in.at("GEOMETRY|POINT|LINESTRING|POLYGON|MULTIPOINT|MULTILINESTRING|MULTIPOLYGON")) {
    return {.type = kGeometry, .name = to_lower(in.take().text)};
  }
  if (in.accept("GEOMETRYCOLLECTION|GEOMCOLLECTION")) {
    return {.type = kGeometry, .name = in.server().is_mysql_from(80011) ? "geomcollection" : "geometrycollection"};
  }
  if (in.accept("NUMBER")) return {.type = in.at("(") ? kDecimal : kDouble};
  for (const TypeName& name : kTypeNames) {
    if (in.accept(name.spellings)) {
      return {.type = name.type,
              .max_bytes = name.max_bytes,
              .name = to_lower(name.spellings.text().substr(0, name.spellings.text().find('|'))),
              .charset = std::string(name.charset)};
    }
  }
  in.reject();
}

void parse_type_arguments(TokenCursor& in, TypeSpec& type) {
  if (has_labels(type.type)) {
    in.expect("(");
    do {
      auto label = in.literal();
      if (!label) in.reject();
      type.labels.push_back(std::move(*label));
    } while (in.accept(","));
    in.expect(")");
  } else if (in.accept("(")) {
    type.length = in.number();
    if (in.accept(",")) type.scale = in.number();
    in.expect(")");
  }
}

}  // namespace

TypeSpec parse_type(TokenCursor& in) {
  std::string qualified_type;
  const std::uint64_t mode = parse_type_mode(in, qualified_type);
  TokenCursor qualified(qualified_type, in.context());
  TypeSpec type = parse_type_name(qualified_type.empty() ? in : qualified);
  parse_type_arguments(in, type);

  if ((mode & sql_mode::kOracle) != 0) {
    if (type.type == kDate) type.type = kDateTime;
    if (type.type == kText && type.charset == "binary" && type.max_bytes == 0 && !type.length) {
      type.max_bytes = kLongBlobBytes;
    }
  } else if ((mode & sql_mode::kMaxDb) != 0 && type.type == kTimestamp && !in.server().is_mysql_from(80011)) {
    type.type = kDateTime;
  }
  if (type.type == kFloat && type.length && !type.scale) {
    constexpr std::uint32_t kFloatBits = 24;
    if (*type.length > kFloatBits) type.type = kDouble;
    type.length.reset();
  }
  if (type.type == kJson && in.server().is_mariadb()) {
    return {.type = kText, .max_bytes = kLongBlobBytes, .charset = "utf8mb4"};
  }
  return type;
}

bool parse_type_modifier(TokenCursor& in, TypeSpec& type) {
  if (in.accept("UNSIGNED")) {
    type.is_unsigned = true;
  } else if (in.accept("ZEROFILL")) {
    type.is_unsigned = type.zerofill = true;
  } else if (in.accept(kCharsetKeywords)) {
    type.spells_utf8mb3 = starts_ignoring_case(in.peek().text, "utf8mb3");
    type.charset = parse_charset_name(in);
  } else if (in.accept("COLLATE")) {
    type.spells_utf8mb3 |= starts_ignoring_case(in.peek().text, "utf8mb3");
    auto charset = parse_collation_name(in);
    if (charset && type.charset.empty()) type.charset = std::move(*charset);
  } else if (in.accept("ASCII")) {
    type.charset = "latin1";
  } else if (in.accept("UNICODE")) {
    type.charset = "ucs2";
  } else if (in.accept("BYTE")) {
    type.charset = "binary";
  } else if (in.accept("BINARY")) {
    type.binary_collation = true;
  } else {
    return in.accept("SIGNED");
  }
  return true;
}

std::string parse_charset_name(TokenCursor& in) {
  if (in.accept("DEFAULT")) return {};
  const std::string name = in.name_or_string();
  const Charset* charset = Charset::named(name, in.server().flavor);
  if (charset == nullptr) fail(ErrorKind::kSchema, "the character set '{}' is not known", name);
  return std::string(charset->name());
}

std::optional<std::string> parse_collation_name(TokenCursor& in) {
  if (in.accept("DEFAULT")) return std::nullopt;
  const std::string name = in.name_or_string();
  if (starts_ignoring_case(name, "uca1400_")) return std::nullopt;
  const Charset* charset = Charset::of_collation(name, in.server().flavor);
  if (charset == nullptr) fail(ErrorKind::kSchema, "the collation '{}' is not known", name);
  return std::string(charset->name());
}

bool parse_default_charset(TokenCursor& in, std::optional<std::string>& charset) {
  const std::size_t start = in.position();
  in.accept("DEFAULT");
  if (in.accept(kCharsetKeywords)) {
    in.accept("=");
    std::string name = parse_charset_name(in);
    if (!name.empty() || !charset) charset = std::move(name);
  } else if (in.accept("COLLATE")) {
    in.accept("=");
    // MySQL takes it for CHARACTER SET DEFAULT, even after a character set.
    if (in.at("DEFAULT") && !in.server().is_mariadb()) charset = "";
    if (auto name = parse_collation_name(in)) charset = std::move(name);
  } else {
    in.rewind(start);
    return false;
  }
  return true;
}

}  // namespace rowtap
