#include "schema/catalog_editor.h"

#include <fmt/core.h>

#include "rowtap/error.h"
#include "schema/schema_edit.h"
#include "schema/table_builder.h"

namespace rowtap {
namespace {

using enum Presence;
using Kind = TableDefinition::Kind;

constexpr const char* kCaseDoubt =
    "a statement spelled its name in another case, and the server's lower_case_table_names is not known";
constexpr const char* kIdleDoubt = "CREATE … IF NOT EXISTS is logged even if the table was there before";
constexpr const char* kTemporaryDoubt = "a statement may have been about a temporary table of the same name";

class Editor {
 public:
  Editor(const StatementContext& context, Catalog& catalog) : context_(context), catalog_(catalog) {}

  void operator()(const CreateDatabase& create) {
    DatabaseEntry entry = catalog_.database(create.name);
    if (context_.from_dump) {
      entry.charset = create.charset;
    } else if (!create.mode.if_not_exists || context_.took_effect ||
               (entry.presence == kAbsent && !has_namesake({create.name, {}}))) {
      if (create.mode.or_replace) doubt_database_namesakes(create.name);
      catalog_.reset({.name = create.name, .presence = kPresent, .charset = create.charset, .complete = true});
      return;
    }
    entry.presence = kPresent;
    catalog_.put(std::move(entry));
  }

  void operator()(const AlterDatabase& alter) {
    DatabaseEntry entry = catalog_.database(alter.name);
    if (entry.presence != kPresent) doubt_database_namesakes(alter.name);
    entry.charset = alter.charset;
    catalog_.put(std::move(entry));
  }

  void operator()(const DropDatabase& drop) {
    doubt_database_namesakes(drop.name);
    catalog_.reset({.name = drop.name, .presence = kAbsent, .complete = !context_.from_dump});
  }

  void operator()(const CreateTable& create) {
    const auto build = [&] { return create_table(create, catalog_.database(create.name.database).charset, context_); };
    TableEntry entry = create.like ? copy(*create.like, create) : attempt(create.name, build);
    if (prepare_to_create(entry, create.mode, create.kind)) store(std::move(entry), create.mode.temporary);
  }

  void operator()(const AlterTable& alter) {
    const bool temporary = is_temporary(alter.name);
    TableEntry entry = claim(alter.name, temporary);
    if (alter.if_exists && entry.presence == kAbsent) return;
    if (!temporary && may_be_temporary(alter.name) && !alter.absorbed) {
      entry = {.name = alter.name, .reason = kTemporaryDoubt};
    } else if (const auto before = entry.definition; before && before->kind != Kind::kView) {
      const std::string charset = catalog_.database(default_charset_source(alter, context_)).charset;
      entry = attempt(alter.name, [&] { return alter_table(*before, alter.changes, charset, context_); });
    } else if (!alter.if_exists) {
      entry.presence = kPresent;
    }
    store(entry, temporary);
    if (alter.split_off) store(renamed(entry, *alter.split_off), false);
    if (alter.absorbed) store({claim(*alter.absorbed, false).name, kAbsent}, false);
    if (alter.rename_to) move(entry, *alter.rename_to, temporary);
  }

  void operator()(const RenameTables& rename) {
    for (const auto& [from, to] : rename.pairs) {
      // MariaDB doesn't mark the renaming of a temporary table as thread-specific.
      const bool temporary = context_.server.is_mariadb() && catalog_.temporary(context_.thread_id, from) != nullptr;
      TableEntry entry = claim(from, temporary);
      if (rename.if_exists && entry.presence == kAbsent) continue;
      if (!rename.if_exists) entry.presence = kPresent;
      if (entry.presence != kPresent) entry.definition = nullptr;
      move(entry, to, temporary);
    }
  }

  // The servers log the dropping of temporary tables apart, and say TEMPORARY.
  void operator()(const DropTables& drop) {
    for (const ObjectName& name : drop.names) {
      if (drop.temporary) {
        store({name, kAbsent}, true);
        continue;
      }
      const TableEntry entry = claim(name, false);
      if (entry.definition) {
        const Kind kind = entry.definition->kind;
        if (kind != drop.kind && !(drop.kind == Kind::kTable && kind == Kind::kSequence)) continue;
      } else if (drop.kind != Kind::kTable && drop.if_exists) {
        continue;
      }
      store({name, kAbsent}, false);
    }
  }

  void operator()(const Obscure& obscure) {
    for (const ObjectName& name : obscure.names) {
      if (obscure.mode.temporary) {
        store({.name = name, .presence = kPresent, .reason = obscure.reason}, true);
      } else if (!obscure.mode.if_not_exists || catalog_.table(name).presence != kPresent) {
        claim(name, false);
        store({.name = name, .reason = obscure.reason}, false);
      }
    }
  }

 private:
  [[nodiscard]] bool is_temporary(const ObjectName& name) const {
    return context_.thread_specific && catalog_.temporary(context_.thread_id, name) != nullptr;
  }

  // Procedures that use any temporary table have their statements marked too. In a database whose whole life is in the
  // log, a temporary table that is logged at all has been seen.
  [[nodiscard]] bool may_be_temporary(const ObjectName& name) const {
    return context_.thread_specific && !catalog_.database(name.database).complete;
  }

  [[nodiscard]] bool has_namesake(const ObjectName& name) const { return !catalog_.namesakes(name).empty(); }

  // The entry of a table that is about to change. Unless the name is defined as it is spelled, it may mean a namesake.
  TableEntry claim(const ObjectName& name, bool temporary) {
    if (temporary) return *catalog_.temporary(context_.thread_id, name);
    TableEntry entry = catalog_.table(name);
    entry.name = name;
    if (entry.definition || context_.from_dump) return entry;
    for (const ObjectName& other : catalog_.namesakes(name)) {
      catalog_.put(TableEntry{.name = other, .reason = kCaseDoubt});
      entry = {.name = name, .reason = kCaseDoubt};
    }
    return entry;
  }

  void doubt_database_namesakes(const std::string& name) {
    // Only a CREATE DATABASE that can't have been idle leaves a known character set.
    if (!catalog_.database(name).charset.empty() || context_.from_dump) return;
    for (const ObjectName& other : catalog_.namesakes({name, {}})) {
      catalog_.reset({.name = other.database, .reason = kCaseDoubt});
    }
  }

  // False if the statement did nothing, or may have.
  bool prepare_to_create(const TableEntry& created, const CreateMode& mode, Kind kind) {
    const ObjectName& name = created.name;
    if (mode.temporary) return !mode.if_not_exists || catalog_.temporary(context_.thread_id, name) == nullptr;
    if (context_.from_dump) return true;
    if (mode.or_replace) claim(name, false);
    // CREATE … SELECT that finds its table logs nothing.
    if (!mode.if_not_exists || context_.took_effect || context_.in_transaction) return true;
    const TableEntry entry = catalog_.table(name);
    if (entry.definition && entry.presence == kPresent) return false;
    if (context_.server.is_mariadb() && context_.originated_here && kind != Kind::kView) return true;
    if (entry.presence == kAbsent && !has_namesake(name)) return true;
    if (entry.definition && created.definition && entry.definition->columns == created.definition->columns &&
        entry.definition->primary_key() == created.definition->primary_key())
      return false;
    store({.name = name, .presence = kPresent, .reason = entry.reason.empty() ? kIdleDoubt : entry.reason}, false);
    return false;
  }

  template <typename Build>
  static TableEntry attempt(const ObjectName& name, const Build& build) {
    try {
      return {name, kPresent, std::make_shared<const TableDefinition>(build())};
    } catch (const Error& error) {
      return {name, kPresent, nullptr, fmt::format("a statement on it does not fit: {}", error.what())};
    }
  }

  [[nodiscard]] TableEntry copy(const ObjectName& original, const CreateTable& create) const {
    const ObjectName& name = create.name;
    const bool temporary = is_temporary(original);
    // OR REPLACE is marked as thread-specific in any case.
    if (!temporary && may_be_temporary(original) && !create.mode.or_replace)
      return {name, kPresent, nullptr, kTemporaryDoubt};
    const auto definition =
        temporary ? catalog_.temporary(context_.thread_id, original)->definition : catalog_.table(original).definition;
    if (definition) return attempt(name, [&] { return copy_table(*definition, context_); });
    return {name, kPresent, nullptr,
            fmt::format("it was made like {}.{}, whose columns were not known", original.database, original.table)};
  }

  static TableEntry renamed(TableEntry entry, const ObjectName& name) {
    if (!entry.definition && entry.reason.empty()) {
      entry.reason = fmt::format("it was {}.{}, whose columns were not known", entry.name.database, entry.name.table);
    }
    entry.name = name;
    return entry;
  }

  void move(const TableEntry& entry, const ObjectName& to, bool temporary) {
    if (entry.presence == kPresent) store({entry.name, kAbsent}, temporary);
    store(renamed(entry, to), temporary);
  }

  void store(TableEntry entry, bool temporary) {
    if (temporary) {
      catalog_.put(Catalog::Temporary{context_.thread_id, std::move(entry)});
    } else {
      catalog_.put(std::move(entry));
    }
  }

  const StatementContext& context_;
  Catalog& catalog_;
};

}  // namespace

void apply_edit(const SchemaEdit& edit, Catalog& catalog) {
  if (!catalog.settings().lower_case_table_names) {
    catalog.set({edit.context.lower_case_table_names, catalog.settings().complete});
  }
  std::visit(Editor(edit.context, catalog), edit.action);
}

}  // namespace rowtap
