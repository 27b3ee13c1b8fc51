#include <fmt/core.h>

#include <algorithm>

#include "base/utf8.h"
#include "base/words.h"
#include "charset/name_case.h"
#include "pipe/transform_settings.h"

namespace rowtap {
namespace {

using Action = ColumnSetting::Action;
using Texts = std::vector<std::string>;

OperationSet read_operations(Section& section, bool takes_snapshots) {
  Texts names;
  for (std::size_t i = 0; i < OperationSet::kCount; ++i) names.emplace_back(to_string(static_cast<Operation>(i)));
  OperationSet operations;
  bool names_read = false;
  for (const std::string_view key : {"operations", "exclude_operations"}) {
    auto listed = section.texts(key);
    if (!listed) continue;
    for (std::string& word : *listed) {
      word = option_spelling(word);
      if (std::ranges::count(names, word) > 0) continue;
      section.fail(key, fmt::format("the operations are insert, update, delete, read, truncate, ddl and statement; did "
                                    "you mean \"{}\"?",
                                    nearest_word(word, names)));
    }
    names_read = names_read || std::ranges::count(*listed, "read") > 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if ((std::ranges::count(*listed, names[i]) > 0) != (key == "operations"))
        operations.remove(static_cast<Operation>(i));
    }
    if (operations.empty()) section.fail(key, "no operation is left; leave tables out with `exclude` instead");
  }
  if (takes_snapshots && operations.has(Operation::kInsert) && !operations.has(Operation::kRead) && !names_read) {
    section.fail("operations", R"(the pipe takes snapshots, whose rows this would drop; add "read" here, or to )"
                               "exclude_operations if that is meant");
  }
  return operations;
}

// The parts of a pattern between separators that no backslash precedes, still escaped.
Texts split_pattern(char separator, std::string_view pattern) {
  Texts parts(1);
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == separator) {
      parts.emplace_back();
      continue;
    }
    if (pattern[i] == '\\' && i + 1 < pattern.size()) parts.back() += pattern[i++];
    parts.back() += pattern[i];
  }
  return parts;
}

// Nothing if it has a wildcard.
std::optional<std::string> literal_name(std::string_view part) {
  if (split_pattern('*', part).size() > 1) return {};
  std::string name;
  for (std::size_t i = 0; i < part.size(); ++i) name += part[part[i] == '\\' && i + 1 < part.size() ? ++i : i];
  return name;
}

// The database's and the table's part of each of some valid patterns.
std::vector<std::pair<std::string, std::string>> pattern_parts(const Texts& texts) {
  std::vector<std::pair<std::string, std::string>> patterns;
  for (const std::string& text : texts) {
    for (std::string& pattern : split_pattern(',', text)) {
      const Texts parts = split_pattern('.', pattern.erase(0, pattern.find_first_not_of(' ')));
      patterns.emplace_back(parts[0], parts.size() > 1 ? parts[1] : "*");
    }
  }
  return patterns;
}

// A slip in `match` would leave the table that was meant unmasked.
Texts read_match(Section& section, const TableFilter& filter) {
  auto match = section.texts("match");
  if (!match || match->empty()) section.fail_missing("match", R"(name the block's tables, as in match = "shop.users")");
  section.origin("match").blame([&] { return TableFilter(*match, {}); });
  const TableFilter wanted = filter.ignoring_case();
  for (const auto& [database_part, table_part] : pattern_parts(*match)) {
    const auto database = literal_name(database_part);
    const auto table = literal_name(table_part);
    if (!database || (table ? wanted.wants_table(*database, *table) : wanted.wants_database(*database))) continue;
    section.fail("match",
                 printable(fmt::format("the pipe's `include` and `exclude` leave {}.{} out, so this would never "
                                       "apply; a pattern is db.table",
                                       database_part, table_part)));
  }
  return std::move(*match);
}

std::optional<TableAlias> read_alias(Section& section, const Texts& match) {
  const auto name = section.text("as");
  const auto on_loss = section.choice("on_shard_loss", {"stop", "skip", "deliver"});
  const auto shard_column = section.text("shard_column");
  if (!name) {
    if (on_loss || shard_column)
      section.fail(on_loss ? "on_shard_loss" : "shard_column", "it needs `as` in the same block");
    return {};
  }
  const Texts parts = split_pattern('.', *name);
  const auto is_valid = [](const std::string& part) {
    return part == "*" || (!part.empty() && literal_name(part) && split_pattern(',', part).size() == 1);
  };
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_valid) || *name == "*.*" || !is_utf8(*name)) {
    section.fail("as", R"(must be "db.table", or "db.*" or "*.table" to keep one part of the name)");
  }
  if (shard_column && (shard_column->empty() || !is_utf8(*shard_column)))
    section.fail("shard_column", "must be a name");
  TableAlias alias{.database = literal_name(parts[0]).value_or(""),
                   .table = literal_name(parts[1]).value_or(""),
                   .stays_in_database = true,
                   .shard_column = shard_column.value_or(""),
                   .origin = section.origin("as")};
  if (on_loss == "skip") alias.on_loss = TableAlias::OnLoss::kSkip;
  if (on_loss == "deliver") alias.on_loss = TableAlias::OnLoss::kDeliver;
  Texts results;
  for (const auto& [database, table] : pattern_parts(match)) {
    results.push_back((parts[0] == "*" ? database : parts[0]) + '.' + (parts[1] == "*" ? table : parts[1]));
    if (parts[0] != "*" && literal_name(database) != alias.database) alias.stays_in_database = false;
  }
  alias.results = alias.origin.blame([&] { return TableFilter(results, {}); });
  return alias;
}

bool names(const ColumnSetting& setting, std::string_view column) {
  return lower_name(setting.column) == lower_name(column);
}

void add_column(std::vector<ColumnSetting>& columns, ColumnSetting setting) {
  if (setting.column.empty() || (setting.action == Action::kRename && setting.argument.empty())) {
    setting.origin.fail("a column's name is empty");
  }
  if (setting.action != Action::kHash && !is_utf8(setting.argument)) setting.origin.fail("the text is not UTF-8");
  const auto changes_value = [](Action action) { return action == Action::kMask || action == Action::kHash; };
  for (const ColumnSetting& earlier : columns) {
    const bool clashes = earlier.action == setting.action || earlier.action == Action::kDrop ||
                         setting.action == Action::kDrop ||
                         (changes_value(earlier.action) && changes_value(setting.action));
    if (clashes && names(earlier, setting.column)) {
      setting.origin.fail(fmt::format("the column {} is already named at {}", printable(quoted_name(setting.column)),
                                      earlier.origin.text));
    }
  }
  columns.push_back(std::move(setting));
}

std::vector<ColumnSetting> read_columns(Section& section, const Texts& optional) {
  std::vector<ColumnSetting> columns;
  const auto read_list = [&](std::string_view key, Action action, const std::string& argument) {
    const auto listed = section.texts(key);
    if (listed && listed->empty()) section.fail(key, "the list is empty; name columns, or remove it");
    for (const std::string& column : listed.value_or(Texts{})) {
      add_column(columns, {action, column, argument, false, section.origin(key)});
    }
    return listed.has_value();
  };
  read_list("keep", Action::kKeep, {});
  read_list("drop", Action::kDrop, {});
  const auto hash_key = section.text("hash_key");
  const bool hashes = read_list("hash", Action::kHash, hash_key.value_or(""));
  if (hashes && hash_key.value_or("").empty()) {
    section.fail("hash_key", R"(`hash` needs a secret that is not empty, such as hash_key = "${HASH_KEY}")");
  }
  if (hash_key && !hashes) section.fail("hash", R"(`hash_key` is set, but no column is hashed; add hash = ["column"])");
  for (const auto& [key, action] : {std::pair("mask", Action::kMask), std::pair("rename", Action::kRename)}) {
    for (const auto& [column, text] : section.text_table(key))
      add_column(columns, {action, column, text, false, section.origin(key)});
  }
  for (const std::string& column : optional) {
    const auto is_named = [&](const ColumnSetting& setting) { return names(setting, column); };
    if (std::ranges::none_of(columns, is_named)) {
      section.fail("optional",
                   fmt::format("{} is in none of keep, drop, mask, hash and rename", printable(quoted_name(column))));
    }
    for (ColumnSetting& setting : columns) setting.optional = setting.optional || is_named(setting);
  }
  return columns;
}

TableBlock read_block(Section& section, const TableFilter& filter, bool takes_snapshots) {
  const Texts match = read_match(section, filter);
  const auto [is_optional, optional_columns] = section.flag_and_texts("optional");
  TableBlock block{.origin = section.origin("match"),
                   .match = TableFilter(match, {}),
                   .operations = read_operations(section, takes_snapshots),
                   .columns = read_columns(section, optional_columns),
                   .where_origin = section.origin("where"),
                   .alias = read_alias(section, match),
                   .is_optional = is_optional};
  for (const auto& [database, table] : pattern_parts(match)) {
    const std::string text = fmt::format("{}.{}", database, table);
    block.patterns.push_back({text, TableFilter({text}, {})});
  }
  if (const auto where = section.text("where"))
    block.where = block.where_origin.blame([&] { return Condition(*where); });
  return block;
}

// Any statement may spell out a hidden value, also one on another table.
void refuse_statement_text(Section& pipe, const TransformSettings& settings, const TableBlock& hiding) {
  const std::string reason =
      fmt::format("the text of statements would show the values that a block holds back ({})", hiding.origin.text);
  if (pipe.flag("with_sql").value_or(false)) pipe.fail("with_sql", reason + "; remove with_sql");
  if (pipe.choice("statements", {"stop", "emit"}) == "emit" && settings.operations.has(Operation::kStatement)) {
    pipe.fail("statements", reason + R"(; remove this key, or pass over them with exclude_operations = ["statement"])");
  }
}

}  // namespace

std::shared_ptr<const TransformSettings> read_transform(Section& pipe) {
  for (const std::string_view key : {"where", "keep", "drop", "rename", "mask", "hash", "as"}) {
    if (pipe.has(key))
      pipe.fail(key, "this key belongs in a [[pipe.NAME.table]] block, whose `match` names the tables");
  }
  const auto patterns = [&](std::string_view key) { return pipe.texts(key).value_or(Texts{}); };
  auto settings = std::make_shared<TransformSettings>();
  settings->filter = TableFilter(patterns("include"), patterns("exclude"));
  const bool takes_snapshots =
      pipe.flag("snapshot").value_or(false) || pipe.choice("recover", {"stop", "snapshot"}) == "snapshot";
  settings->operations = read_operations(pipe, takes_snapshots);
  for (Section& section : pipe.sections("table")) {
    const TableBlock& block = settings->blocks.emplace_back(read_block(section, settings->filter, takes_snapshots));
    if (block.hides()) refuse_statement_text(pipe, *settings, block);
  }
  return settings->operations.has_all() && settings->blocks.empty() ? nullptr : settings;
}

}  // namespace rowtap
