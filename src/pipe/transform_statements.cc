#include "pipe/transform_statements.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"
#include "base/words.h"
#include "schema/ascii.h"
#include "schema/lexer.h"
#include "schema/sql_mode.h"

namespace rowtap {
namespace {

using OnLoss = TableAlias::OnLoss;
using Renames = std::vector<std::pair<std::string, std::string>>;

std::string name_of(std::string_view database, std::string_view table) {
  return printable(table.empty() ? fmt::format("the database {}", database) : fmt::format("{}.{}", database, table));
}

// CHANGE [COLUMN] [IF EXISTS] old new, and RENAME COLUMN [IF EXISTS] old TO new.
void add_column_renames(Renames& renames, Lexer lexer) {
  Token token = lexer.next();
  const auto take = [&](std::string_view word) {
    const bool found = token.kind == Token::Kind::kWord && equal_ignoring_case(token.text, word);
    if (found) token = lexer.next();
    return found;
  };
  // It may stand behind its table's name.
  const auto take_name = [&] {
    if (token.text == ".") token = lexer.next();
    std::string name = std::exchange(token, lexer.next()).text;
    while (token.kind == Token::Kind::kSymbol && token.text == ".") {
      name = lexer.next().text;
      token = lexer.next();
    }
    return name;
  };
  while (token.kind != Token::Kind::kEnd && token.kind != Token::Kind::kUnclosed) {
    if (take("change")) {
      take("column");
    } else if (!take("rename") || !take("column")) {
      token = lexer.next();
      continue;
    }
    if (take("if")) take("exists");
    std::string from = take_name();
    take("to");
    renames.emplace_back(std::move(from), take_name());
  }
}

// A change doesn't tell how the server read its statement, so each way counts.
Renames column_renames(std::string_view sql) {
  Renames renames;
  for (const Flavor flavor : {Flavor::kMySql, Flavor::kMariaDb}) {
    for (const std::uint64_t mode :
         {std::uint64_t{0}, sql_mode::kNoBackslashEscapes, sql_mode::kAnsiQuotes | sql_mode::kMsSql}) {
      const StatementContext context{.server = {flavor, std::numeric_limits<std::uint32_t>::max()}, .sql_mode = mode};
      add_column_renames(renames, Lexer(sql, context));
    }
  }
  return renames;
}

// That a column is missing afterwards is not enough of a guard: another may take its name.
void check_column_renames(const TableRules& rules, const Change& change) {
  if (std::ranges::none_of(rules.blocks, [](const TableBlock* block) { return block->hides(); })) return;
  const auto hider_of = [&](const std::string& column) {
    return std::ranges::find_if(rules.blocks, [&](const TableBlock* block) { return block->hides(column); });
  };
  for (const auto& [from, to] : column_renames(change.sql)) {
    const auto hider = hider_of(from);
    if (hider == rules.blocks.end() || hider_of(to) != rules.blocks.end()) continue;
    (*hider)->origin.fail(printable(fmt::format(
        "DDL renames the hidden column {} of {} to {}, which would be shown; hide that name too, and list in "
        "`optional` each name that the table has only before or only after",
        quoted_name(from), name_of(change.database, change.table_name), quoted_name(to))));
  }
}

void check_table_rename(const TransformSettings& settings, const TableRules& rules, const Change& change) {
  if (change.new_table_name.empty() || !settings.filter.wants_table(change.new_database, change.new_table_name)) return;
  for (const TableBlock* block : rules.blocks) {
    if (!block->hides() || block->match.wants_table(change.new_database, change.new_table_name)) continue;
    block->origin.fail(
        fmt::format("DDL renames {} to {}, under which its hidden columns would be shown; add that name here, or to "
                    "the pipe's `exclude`",
                    name_of(change.database, change.table_name), name_of(change.new_database, change.new_table_name)));
  }
}

// Gathers what the aliases that a loss of rows concerns say about it. The most careful answer wins.
class ShardLoss {
 public:
  ShardLoss(const TransformSettings& settings, const Change& change) {
    if (change.operation != Operation::kTruncate && !change.drops && change.new_table_name.empty()) return;
    for (const TableBlock& block : settings.blocks) {
      if (!block.alias) continue;
      const TableAlias& alias = *block.alias;
      // A table that has the merged name as its own is one of the shards.
      const auto is_shard = [&](std::string_view database, std::string_view table) {
        return !table.empty() &&
               (block.match.wants_table(database, table) || alias.results.wants_table(database, table));
      };
      if (is_shard(change.database, change.table_name) || is_shard(change.new_database, change.new_table_name)) {
        add(alias, alias.on_loss);
      } else if (change.table_name.empty() && !alias.stays_in_database &&
                 (block.match.wants_database(change.database) || alias.results.wants_database(change.database))) {
        // No one event could say which tables of which database that empties.
        add(alias, alias.on_loss == OnLoss::kSkip ? OnLoss::kSkip : OnLoss::kStop);
      }
    }
  }

  [[nodiscard]] bool is_skipped() const noexcept { return answer_ == OnLoss::kSkip; }

  void refuse_if_stopping(const Change& change) const {
    if (answer_ != OnLoss::kStop) return;
    const std::string_view verb = change.new_table_name.empty() ? "dropped or replaced" : "renamed";
    fail(ErrorKind::kUnsupported,
         "{}: {} was {}, and the sink can't tell its rows from those of the other tables under the merged name; mend "
         "the sink's copy by hand before a skip, or set on_shard_loss = \"skip\"{}",
         alias_->origin.text, name_of(change.database, change.table_name),
         change.operation == Operation::kTruncate ? "truncated" : verb,
         change.table_name.empty() ? "" : ", or \"deliver\" if only one table has that name");
  }

 private:
  void add(const TableAlias& alias, OnLoss answer) {
    if (answer >= answer_) return;
    answer_ = answer;
    alias_ = &alias;
  }

  OnLoss answer_ = OnLoss::kDeliver;
  const TableAlias* alias_ = nullptr;
};

}  // namespace

bool admit_statement(const TransformSettings& settings, const Change& change) {
  OperationSet operations = settings.operations;
  if (!change.table_name.empty()) {
    const TableRules rules = settings.rules_for(change.database, change.table_name);
    operations = rules.operations;
    check_table_rename(settings, rules, change);
    check_column_renames(rules, change);
  }
  return operations.has(change.operation) && !ShardLoss(settings, change).is_skipped();
}

void refuse_shard_loss(const TransformSettings& settings, const Change& change) {
  ShardLoss(settings, change).refuse_if_stopping(change);
}

}  // namespace rowtap
