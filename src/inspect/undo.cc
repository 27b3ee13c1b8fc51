#include "inspect/undo.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "inspect/bloom_filter.h"
#include "inspect/change_reader.h"
#include "inspect/undo_hazards.h"
#include "inspect/undo_script.h"
#include "source/bound.h"
#include "source/session.h"

namespace rowtap {
namespace {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Changes of one kind that the summary warns of.
struct Sightings {
  std::uint64_t count = 0;
  std::string first_position;

  void add(const Change& change) {
    if (count++ == 0) first_position = fmt::format("{}:{}", change.transaction->file, change.transaction->offset);
  }
  [[nodiscard]] std::string text(std::string_view noun) const {
    return fmt::format("{} ({}at {})", counted(count, noun), count == 1 ? "" : "the first ", first_position);
  }
};

struct UndoneTable {
  std::uint64_t inserts = 0;
  std::uint64_t updates = 0;
  std::uint64_t deletes = 0;
  Sightings later_changes;
  Sightings later_ddl;
  // As it was at the last change that is undone.
  Table shape;
};

class Undo {
 public:
  Undo(const LogInput& input, Selection& selection)
      : input_(input),
        selection_(selection),
        log_(with_statements(input), true),
        changes_(log_, {.is_for_sql = true,
                        .skips = [this] { return tables_.empty() && !is_in_scope(); },
                        .forgives = [this](const Error& error) { return forgive(error); }}) {
    log_.watch([this](const TransactionHead& head) { meet(head); });
  }

  void read() {
    try {
      while (!changes_.ended()) {
        for (const Change& change : changes_.read()) take(change);
      }
    } catch (const Error& error) {
      if (!log_.is_past_until()) throw;
      log_.warnings().warn(fmt::format("later changes are looked for only up to this fault: {}", error.what()));
    }
    require_named_transactions();
  }

  void summarize() {
    if (!input_.paths.empty() && last_commit_micros_ != 0) {
      notify(fmt::format("the files reach from {} to {}; changes outside are neither undone nor looked for",
                         time_text(first_commit_micros_), time_text(last_commit_micros_)));
    }
    if (script_.steps() == 0) {
      notify("no row change is selected, so there is nothing to undo");
    } else {
      notify(fmt::format("the script undoes {} of {}", counted(script_.steps(), "change"),
                         counted(script_.transactions(), "transaction")));
    }
    for (const auto& [name, table] : tables_) {
      notify(fmt::format("  {}.{}: {}, {}, {}", name.database, name.table, counted(table.inserts, "insert"),
                         counted(table.updates, "update"), counted(table.deletes, "delete")));
    }
    warn_of_log();
    if (!tables_.empty()) warn_of_server();
  }

  [[nodiscard]] UndoScript& script() noexcept { return script_; }

 private:
  // Only a statement among the selected transactions is a reason to stop.
  static LogInput with_statements(LogInput input) {
    input.options.statements = Statements::kEmit;
    return input;
  }

  [[nodiscard]] const std::optional<Gtid>& gtid() { return log_.capture().cursor().transaction().gtid; }
  [[nodiscard]] bool is_in_scope() { return !log_.is_past_until() && selection_.takes_transaction(gtid()); }

  void meet(const TransactionHead& head) {
    if (head.gtid) selection_.meet(*head.gtid);
    if (first_commit_micros_ == 0) first_commit_micros_ = head.commit_micros;
    last_commit_micros_ = std::max(last_commit_micros_, head.commit_micros);
  }

  void require_named_transactions() {
    const std::string unmet = selection_.unmet_gtids();
    if (unmet.empty()) return;
    if (input_.options.from.empty() && input_.options.until.empty()) {
      fail(ErrorKind::kUsage, "of --gtid, the log lacks {}; give the files that hold them, or name only the others",
           unmet);
    }
    log_.warnings().warn(fmt::format("of --gtid, the log that was read lacks {}; these are not undone", unmet));
  }

  // Other transactions are read only for the summary.
  bool forgive(const Error& error) {
    if (is_in_scope()) return false;
    if (log_.warnings().is_new("unread later changes")) {
      log_.warnings().warn(
          fmt::format("some later changes can't be read, and may be to the same rows: {}", error.what()));
    }
    return true;
  }

  void take(const Change& change) {
    if (change.table == nullptr) return take_statement(change);
    if (!is_in_scope() || !selection_.takes(change, gtid())) return take_other_row(change);
    if (!script_.add(change, server())) return;
    UndoneTable& table = tables_[name_of(change)];
    if (table.shape.columns.empty() || table.shape.serial != change.table->serial) table.shape = *change.table;
    ++(change.before.empty() ? table.inserts : change.after.empty() ? table.deletes : table.updates);
    for (const Row row : {change.before, change.after}) {
      if (!row.empty()) undone_rows_.add(identity_of(*change.table, row));
    }
  }

  void take_other_row(const Change& change) {
    const auto table = tables_.find(name_of(change));
    const auto is_undone = [&](Row row) {
      return !row.empty() && undone_rows_.may_hold(identity_of(*change.table, row));
    };
    if (table != tables_.end() && (is_undone(change.before) || is_undone(change.after))) {
      table->second.later_changes.add(change);
    }
  }

  void take_statement(const Change& change) {
    const bool is_chosen = is_in_scope();
    if (change.operation == Operation::kStatement) {
      if (is_chosen && input_.options.statements == Statements::kStop) {
        fail(ErrorKind::kUnsupported,
             "{}:{}: a change is logged as a statement, without the rows that an undo needs (binlog_format=ROW); "
             "choose other transactions, or undo the rest with --statements emit",
             change.transaction->file, change.event_offset);
      }
      if (is_chosen || !tables_.empty()) statements_.add(change);
      return;
    }
    if (is_chosen && (change.drops || change.operation == Operation::kTruncate)) losses_.add(change);
    const bool drops_database = change.drops && change.table_name.empty();
    for (auto at = tables_.lower_bound(name_of(change)); at != tables_.end(); ++at) {
      if (at->first.database != change.database || (!drops_database && at->first.table != change.table_name)) break;
      at->second.later_ddl.add(change);
    }
  }

  [[nodiscard]] ServerVersion server() { return log_.capture().cursor().format().server; }

  const ObjectName& name_of(const Change& change) {
    name_.database = change.database;
    name_.table = change.table_name;
    return name_;
  }

  std::string_view identity_of(const Table& table, Row row) {
    identity_.clear();
    identities_.append_identity(identity_, table, server(), row);
    return identity_.text();
  }

  void warn_of_log() {
    const Warnings& warnings = log_.warnings();
    for (const auto& [name, table] : tables_) {
      if (table.later_changes.count > 0) {
        warnings.warn(fmt::format(
            "{}.{}: the same rows have {}, so {}; select those too, or leave the rows out with --where", name.database,
            name.table, table.later_changes.text("later change"),
            table.shape.primary_key.empty() ? "a step may conflict or, without a key, take a row that is alike"
                                            : "expect a conflict unless the rows are as they were"));
      }
      if (may_generate_from_zone(table.shape)) {
        warnings.warn(
            fmt::format("{}.{}: the script runs in UTC, so a generated column that reads a TIMESTAMP may get another "
                        "value than in your sessions",
                        name.database, name.table));
      }
      if (table.later_ddl.count > 0) {
        warnings.warn(
            fmt::format("{}.{}: it has had {} since; each step is written for the table as it was then, and does not "
                        "see added columns",
                        name.database, name.table, table.later_ddl.text("DDL statement")));
      }
    }
    if (losses_.count > 0) {
      warnings.warn(fmt::format("the rows lost to {} are not in the log, and are not restored",
                                losses_.text("TRUNCATE or DROP statement")));
    }
    if (statements_.count > 0) {
      warnings.warn(
          fmt::format("binlog_format was not ROW for {}; such changes are not undone, and may be to the same rows",
                      statements_.text("statement")));
    }
  }

  void warn_of_server() {
    if (!input_.server) {
      return notify(
          "triggers, cascading foreign keys and tables without transactions are looked for only with --source");
    }
    std::set<ObjectName> names;
    for (const auto& [name, table] : tables_) names.insert(name);
    const StopSignal& stop = log_.capture().context().stop;
    use_any_server(*input_.server, input_.server->endpoints.size(), stop, [&](Session session) {
      for (const std::string& hazard : undo_hazards(session.connection(), names)) log_.warnings().warn(hazard);
      for (const auto& [name, table] : tables_) {
        if (table.later_ddl.count > 0) continue;
        const std::string difference =
            difference_from_server(session.connection(), table.shape, session.settings().lower_case_table_names);
        if (difference.empty()) continue;
        log_.warnings().warn(fmt::format("{}.{}: {}; each step is written for the table as it was then", name.database,
                                         name.table, difference));
      }
      if (!sees_all_triggers(session.connection())) {
        notify("the server shows triggers only to an account with the TRIGGER privilege, so look for them yourself");
      }
    });
  }

  void notify(const std::string& message) const {
    if (input_.options.on_notice) input_.options.on_notice(message);
  }

  const LogInput& input_;
  Selection& selection_;
  LogReader log_;
  ChangeReader changes_;
  UndoScript script_;

  std::map<ObjectName, UndoneTable> tables_;
  BloomFilter undone_rows_;
  Sightings losses_;
  Sightings statements_;
  std::int64_t first_commit_micros_ = 0;
  std::int64_t last_commit_micros_ = 0;

  ObjectName name_;
  sql::RowStatements identities_;
  Buffer identity_;
};

}  // namespace

void print_undo(const LogInput& input, Selection& selection, const std::function<bool(std::string_view)>& write) {
  Undo undo(input, selection);
  undo.read();
  undo.summarize();
  undo.script().print(write);
}

}  // namespace rowtap
