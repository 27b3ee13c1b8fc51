#include "schema/dump_reader.h"

#include <map>

#include "base/fail.h"
#include "charset/charset.h"
#include "schema/ascii.h"
#include "schema/schema_edit.h"
#include "schema/script_splitter.h"
#include "schema/sql_mode.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

using Piece = ScriptSplitter::Piece;

constexpr std::size_t kMaxWarnings = 20;
constexpr std::size_t kMaxVariables = 1000;

std::uint64_t parse_sql_mode(const std::string& names) {
  const std::string list = "," + to_lower(names) + ",";
  const auto has = [&](std::string_view name) { return list.find(fmt::format(",{},", name)) != std::string::npos; };
  std::uint64_t mode = 0;
  if (has("real_as_float") || has("ansi")) mode |= sql_mode::kRealAsFloat;
  if (has("no_backslash_escapes")) mode |= sql_mode::kNoBackslashEscapes;
  if (has("ansi") || has("no_table_options") || has("postgresql") || has("db2")) mode |= sql_mode::kAnsi;
  if (has("oracle")) mode |= sql_mode::kOracle;
  if (has("mssql")) mode |= sql_mode::kMsSql;
  if (has("maxdb")) mode |= sql_mode::kMaxDb;
  for (const std::string_view name : {"ansi_quotes", "ansi", "oracle", "mssql", "maxdb", "db2", "postgresql"}) {
    if (has(name)) mode |= sql_mode::kAnsiQuotes;
  }
  return mode;
}

class DumpReader {
 public:
  DumpReader(const std::string& path, std::unique_ptr<Input> input, const DumpSettings& settings, Catalog& catalog)
      : path_(path), settings_(settings), catalog_(catalog), source_(std::move(input)) {
    context_.server = settings.server;
    context_.lower_case_table_names = settings.lower_case_table_names;
    context_.from_dump = true;
  }

  // The number of tables that it defined.
  std::size_t read() {
    ScriptSplitter splitter(source_, context_);
    while (const auto piece = splitter.next()) {
      if (piece->kind == Piece::Kind::kComment) {
        read_header(piece->text);
      } else if (piece->kind == Piece::Kind::kTooLong) {
        warn(*piece, "a statement of more than 16 MiB is left out");
      } else if (!piece->delimited && (has_header_ || piece->kind == Piece::Kind::kRows)) {
        // What is left of a definition may read well and yet lack its character set.
        warn(*piece, "this statement has no end, and is left out; the dump may be cut short");
      } else if (piece->kind == Piece::Kind::kStatement && !run_session_statement(*piece)) {
        run(*piece);
      }
    }
    return tables_;
  }

  [[nodiscard]] const DumpOrigin& origin() const noexcept { return origin_; }

 private:
  void warn(const Piece& piece, std::string_view message) {
    if (!settings_.warn || ++warnings_ > kMaxWarnings + 1) return;
    if (warnings_ > kMaxWarnings) message = "there is more that is not understood";
    settings_.warn(fmt::format("{}:{}: {}", path_, piece.line, message));
  }

  void read_header(std::string_view comment) {
    constexpr std::string_view kVersion = "-- Server version";
    constexpr std::string_view kDatabase = "Database:";
    constexpr std::string_view kCompleted = "-- Dump completed on ";
    constexpr std::string_view kGtids = "-- SET GLOBAL gtid_slave_pos='";
    if (comment.starts_with(kCompleted)) {
      origin_.completed = comment.substr(kCompleted.size());
    } else if (comment.starts_with(kGtids)) {
      origin_.gtids = comment.substr(kGtids.size(), comment.rfind('\'') - kGtids.size());
    } else if (comment.starts_with(kVersion)) {
      const std::size_t start = std::min(comment.find_first_of("0123456789"), comment.size());
      const ServerVersion version = ServerVersion::parse(comment.substr(start));
      if (version.number != 0) context_.server = version;
      has_header_ = true;
    } else if (const std::size_t label = comment.find(kDatabase);
               comment.starts_with("-- Host:") && label != comment.npos) {
      comment.remove_prefix(std::min(comment.size(), label + kDatabase.size() + 1));
      context_.default_database = client_text_to_utf8(comment, nullptr);
    }
  }

  // False unless it is USE, SET, or another statement that only steers the loading.
  bool run_session_statement(const Piece& piece) {
    const StatementContext context = context_;
    TokenCursor in(piece.text, context);
    try {
      if (in.accept("USE")) {
        context_.default_database = in.name();
      } else if (!in.at("SET STATEMENT") && in.accept("SET")) {
        do {
          assign(in);
          in.skip_to_item_end();
        } while (in.accept(","));
      } else {
        return in.at("LOCK|UNLOCK|DO|SELECT|STOP|START|INSERT|REPLACE|PREPARE|EXECUTE|DEALLOCATE");
      }
    } catch (const Error& error) {
      warn(piece, fmt::format("a statement is not understood: {}", error.what()));
    }
    return true;
  }

  // `@name` for a user variable, `name` for one of the session.
  static std::string variable_name(TokenCursor& in) {
    const bool is_users = !in.accept("@ @") && in.accept("@");
    if (!is_users) in.accept("SESSION|LOCAL|GLOBAL");
    return (is_users ? "@" : "") + to_lower(in.column_name());
  }

  // Dumps save the character set and the mode in user variables, and restore them from there.
  void assign(TokenCursor& in) {
    std::string name = "character_set_client";
    if (!in.accept("NAMES|CHARACTER SET|CHARSET")) {
      name = variable_name(in);
      if (!in.accept("=|: =")) return;
    }
    std::string value;
    if (in.at("@")) {
      const auto found = variables_.find(variable_name(in));
      if (found != variables_.end()) value = found->second;
    } else if (in.at_name() || in.peek().kind == Token::Kind::kString) {
      value = in.name_or_string();
    }
    if (name == "gtid_purged" || name == "gtid_slave_pos") {
      origin_.gtids = value == "+" ? in.name_or_string() : value.substr(value.starts_with('+') ? 1 : 0);
    }
    if (name == "sql_mode") context_.sql_mode = parse_sql_mode(value);
    if (name == "character_set_client" && !source_.is_transcoded()) {
      context_.client_charset = Charset::named(value, context_.server.flavor);
    }
    if (variables_.size() < kMaxVariables || variables_.contains(name)) variables_[name] = std::move(value);
  }

  void run(const Piece& piece) {
    const Statement statement = parse_statement(piece.text, context_);
    if (statement.kind == StatementKind::kDml) return warn(piece, "a statement is not understood, and is left out");
    if (!statement.edit || statement.kind != StatementKind::kDdl) return;
    catalog_.apply(statement);
    const ObjectName& name = statement.subjects.front().name;
    if (name.table.empty()) return;
    const TableEntry entry = catalog_.table(name);
    if (!entry.reason.empty()) warn(piece, fmt::format("the table {} stays unknown: {}", name.table, entry.reason));
    if (entry.definition && entry.definition->kind != TableDefinition::Kind::kView) ++tables_;
  }

  const std::string& path_;
  const DumpSettings& settings_;
  Catalog& catalog_;
  TextSource source_;
  StatementContext context_;
  std::map<std::string, std::string> variables_;
  DumpOrigin origin_;
  std::size_t tables_ = 0;
  std::size_t warnings_ = 0;
  bool has_header_ = false;
};

}  // namespace

DumpOrigin read_dump(const std::string& path, const DumpSettings& settings, Catalog& catalog) {
  auto input = open_input(path);
  std::size_t tables = 0;
  DumpOrigin origin;
  try {
    DumpReader reader(path, std::move(input), settings, catalog);
    tables = reader.read();
    origin = reader.origin();
  } catch (const Error& error) {
    fail(ErrorKind::kIo, "{}: {}", path, error.what());
  }
  if (tables == 0) {
    fail(ErrorKind::kUsage, "{} holds no table definition; --schema takes the output of `mysqldump --no-data`", path);
  }
  return origin;
}

}  // namespace rowtap
