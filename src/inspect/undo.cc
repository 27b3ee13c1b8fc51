#include "inspect/undo.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "inspect/bloom_filter.h"
#include "inspect/change_reader.h"
#include "inspect/undo_hazards.h"
#include "inspect/undo_script.h"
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
};

class Undo {
 public:
  Undo(const LogInput& input, Selection& selection)
      : input_(input),
        selection_(selection),
        log_(with_statements(input), true),
        changes_(log_, {.is_for_sql = true,
                        .skips = [this] { return tables_.empty() && !is_in_scope(); },
                        .forgives = [this](const Error& error) { return forgive(error); }}) {}

  void read() {
    try {
      while (!changes_.ended()) {
        for (const Change& change : changes_.read()) take(change);
      }
    } catch (const Error& error) {
      if (!log_.is_past_until()) throw;
      log_.warnings().warn(fmt::format("later changes are looked for only up to this fault: {}", error.what()));
    }
  }

  void summarize() {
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
        warnings.warn(
            fmt::format("{}.{}: the same rows have {}, so expect a conflict; select those too, or leave the "
                        "rows out with --where",
                        name.database, name.table, table.later_changes.text("later change")));
      }
      if (table.later_ddl.count > 0) {
        warnings.warn(fmt::format("{}.{}: it has had {} since; each step is written for the table as it was then",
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
