#include "snapshot/table_plan.h"

#include <algorithm>

#include "base/column_types.h"
#include "base/digests.h"
#include "base/fail.h"
#include "base/words.h"
#include "change/serial.h"
#include "charset/charset.h"
#include "mysql/binary_result.h"
#include "mysql/catalog_reader.h"

namespace rowtap {
namespace {

using Rows = std::vector<Connection::Row>;

std::string cell(const Connection::Row& row, std::size_t index) {
  return index < row.size() ? row[index].value_or("") : "";
}

bool is_two_digit_year(const Column& column) { return column.declared_type == "year(2)"; }

std::string field_sql(const Column& column) {
  const std::string name = quoted_name(column.name);
  if (has_labels(column.type)) return "CAST(" + name + " AS UNSIGNED)";
  return is_two_digit_year(column) ? "YEAR(" + name + ")" : name;
}

const Charset* charset_of(const Column& column, const std::string& collation, Flavor flavor) {
  if (column.charset.empty()) return nullptr;
  const Charset* charset = Charset::of_collation(collation, flavor);
  return charset != nullptr ? charset : Charset::named(column.charset, flavor);
}

// The fields of SHOW INDEX.
enum IndexField : std::uint8_t { kName = 2, kColumn = 4, kOrder = 5, kPrefix = 7, kType = 10, kVisibility = 13 };

// Whether the index has another order than the server's comparisons, so that a range would skip rows.
bool is_out_of_order(const Column& column, std::string_view collation, bool is_prefix) {
  // Where a letter counts as two, or two as one, prefixes sort otherwise than the whole values.
  const bool weighs_each_letter = collation.empty() || collation.ends_with("_bin") ||
                                  collation.ends_with("_general_ci") || collation == "latin1_swedish_ci";
  if (is_prefix && !weighs_each_letter) return true;
  // The index has the padded values, and under these collations the padding counts.
  const auto is_named = [&](std::string_view part) { return collation.find(part) != std::string_view::npos; };
  return column.type == ColumnType::kChar && (is_named("_nopad") || is_named("tis620_thai"));
}

// False if the server can't walk this key in ranges, or if it lets rows be equal.
bool take_key(TablePlan& plan, const TableDefinition& definition, const Key& key, const Rows& index_rows,
              const std::vector<std::string>& collations) {
  plan.key.clear();
  plan.index = key.name;
  plan.index_gives_order = true;
  for (const Connection::Row& row : index_rows) {
    if (cell(row, kName) != key.name) continue;
    const bool is_hidden = cell(row, kVisibility) == (plan.server.is_mariadb() ? "YES" : "NO");
    if (is_hidden || cell(row, kType) == "HASH" || cell(row, kColumn).empty()) return false;
    const std::optional<std::size_t> index = definition.column_index(cell(row, kColumn));
    // All current rows have the same end.
    if (definition.system_versioned &&
        (!index || definition.traits[*index].versioning == ColumnTraits::Versioning::kRowEnd)) {
      continue;
    }
    if (!index) return false;
    const Column& column = definition.columns[*index];
    if (column.nullable || definition.traits[*index].is_virtual || column.type == ColumnType::kGeometry ||
        is_two_digit_year(column) || is_out_of_order(column, collations[*index], !cell(row, kPrefix).empty())) {
      return false;
    }
    plan.key.push_back({*index, cell(row, kOrder) == "D"});
    plan.index_gives_order &= cell(row, kPrefix).empty();
  }
  return !plan.key.empty();
}

void choose_key(TablePlan& plan, const TableDefinition& definition, const Rows& index_rows,
                const std::vector<std::string>& collations) {
  // A MERGE table's keys are unique only within each of its parts.
  if (definition.engine == "mrg_myisam") return;
  const Key* identifying = definition.identifying_key();
  if (identifying != nullptr && take_key(plan, definition, *identifying, index_rows, collations)) return;
  for (const Key& key : definition.keys) {
    if (key.is_unique() && take_key(plan, definition, key, index_rows, collations)) return;
  }
  plan.key.clear();
}

std::string digest_of(std::string_view text) { return fmt::format("{:08x}", crc32_of(text)); }

std::string signature_of(const std::vector<Column>& columns) {
  std::string text;
  for (const Column& column : columns) {
    text += fmt::format("{} {} {} {},", column.name, column.declared_type, column.charset, column.nullable);
  }
  return digest_of(text);
}

std::string signature_of(const TablePlan& plan, const std::vector<std::string>& collations) {
  std::string text;
  for (const TablePlan::KeyColumn& part : plan.key) {
    const Column& column = plan.table.columns[part.column];
    text += fmt::format("{} {} {} {},", column.name, column.declared_type, collations[part.column], part.descending);
  }
  return digest_of(text);
}

std::vector<std::size_t> identity_of(const TablePlan& plan) {
  std::vector<std::size_t> columns = plan.table.primary_key;
  if (!columns.empty()) return columns;
  for (const TablePlan::KeyColumn& part : plan.key) columns.push_back(part.column);
  for (std::size_t i = 0; plan.key.empty() && i < plan.table.columns.size(); ++i) {
    if (!plan.table.columns[i].generated) columns.push_back(i);
  }
  return columns;
}

void add_fields(TablePlan& plan, const TableDefinition& definition, const std::vector<std::string>& collations) {
  const std::vector<Column>& columns = definition.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    plan.fields.push_back({field_sql(columns[i]), i, 0, charset_of(columns[i], collations[i], plan.server.flavor)});
    if (!columns[i].charset.empty() && plan.fields.back().charset == nullptr) {
      fail(ErrorKind::kUnsupported, "column {} of {} has the character set {}, which needs a newer rowtap",
           columns[i].name, plan.quoted, columns[i].charset);
    }
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (std::ranges::count(definition.doubtful_labels, i, &DoubtfulLabel::column) == 0) continue;
    plan.fields.push_back({quoted_name(columns[i].name), i, 0, plan.fields[i].charset});
  }
}

void measure_fields(TablePlan& plan, Connection& connection) {
  BinaryResult result(connection);
  std::optional<Failure> failure = result.run(plan.select() + " LIMIT 0");
  if (!failure && !result.next()) failure = result.failure();
  if (failure) fail_request(connection.endpoint(), *failure);
  const std::vector<std::uint8_t> sizes = result.cell_sizes();
  for (std::size_t i = 0; i < plan.fields.size(); ++i) plan.fields[i].size = sizes.at(i);
}

}  // namespace

std::string quoted_table(const ObjectName& name) { return quoted_name(name.database) + '.' + quoted_name(name.table); }

std::string table_text(const ObjectName& name) { return printable(name.database + '.' + name.table); }

std::string TablePlan::select(bool key_only) const {
  std::string sql;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const bool is_left_out = key_only && std::ranges::count(key, i, &KeyColumn::column) == 0;
    sql += (i == 0 ? "SELECT " : ", ") + (is_left_out ? "NULL" : fields[i].sql);
  }
  return sql + " FROM " + quoted;
}

std::shared_ptr<const TablePlan> plan_table(ReadingLink& link, const ObjectName& name) {
  Connection& connection = link.connection();
  connection.query("SET character_set_results = utf8mb4");
  const TableEntry entry = read_table(connection, name, link.settings().lower_case_table_names);
  connection.query("SET character_set_results = NULL");
  if (!entry.definition) {
    fail(ErrorKind::kSchema, "{}: can't copy {}: {}; mend that, or leave the table out",
         connection.endpoint().to_string(), table_text(name),
         entry.reason.empty() ? "the server does not describe it" : entry.reason);
  }
  const TableDefinition& definition = *entry.definition;
  if (definition.kind != TableDefinition::Kind::kTable) return nullptr;

  auto plan = std::make_shared<TablePlan>();
  plan->table = {.database = entry.name.database,
                 .name = entry.name.table,
                 .columns = definition.columns,
                 .primary_key = definition.primary_key(),
                 .serial = next_serial()};
  plan->server = connection.version();
  plan->quoted = quoted_table(name);
  std::vector<std::string> collations;
  for (const Connection::Row& row : connection.query("SHOW FULL COLUMNS FROM " + plan->quoted)) {
    collations.push_back(cell(row, 2));
  }
  collations.resize(definition.columns.size());
  add_fields(*plan, definition, collations);
  measure_fields(*plan, connection);
  choose_key(*plan, definition, connection.query("SHOW INDEX FROM " + plan->quoted), collations);
  plan->key_signature = signature_of(*plan, collations);
  plan->columns_signature = signature_of(definition.columns);
  plan->identity = identity_of(*plan);
  return plan;
}

}  // namespace rowtap
