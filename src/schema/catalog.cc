#include "schema/catalog.h"

#include <fmt/core.h>

#include "charset/name_case.h"
#include "schema/catalog_editor.h"

namespace rowtap {
namespace {

// Names that differ only in case lie side by side under this prefix.
std::string caseless_prefix(const std::string& name) { return lower_name(name) + '\0'; }

}  // namespace

std::string Catalog::key(const std::string& name) const {
  return caseless_prefix(name) + (settings_.lower_case_table_names.value_or(false) ? lower_name(name) : name);
}

std::string Catalog::key(std::uint32_t thread_id, const ObjectName& name) const {
  return std::to_string(thread_id) + '\0' + key(name.database) + '\0' + key(name.table);
}

DatabaseEntry Catalog::database(const std::string& name) const {
  if (const Database* database = databases_.find(key(name))) return database->entry;
  if (settings_.complete) return {.name = name, .presence = Presence::kAbsent, .complete = true};
  return {.name = name};
}

TableEntry Catalog::table(const ObjectName& name) const {
  const std::string table_key = key(name.table);
  const auto entry_in = [&](const std::string& database_name) {
    const Database* database = databases_.find(key(database_name));
    return database == nullptr ? nullptr : database->tables.find(table_key);
  };
  if (const TableEntry* entry = entry_in(name.database)) return *entry;
  const DatabaseEntry home = database(name.database);
  if (home.complete) return {.name = name, .presence = Presence::kAbsent};
  const TableEntry* anywhere = home.reason.empty() ? entry_in({}) : nullptr;
  if (anywhere == nullptr || !anywhere->definition) return {.name = name, .reason = home.reason};
  return {.name = name, .definition = anywhere->definition};
}

std::vector<ObjectName> Catalog::namesakes(const ObjectName& name) const {
  std::vector<ObjectName> names;
  if (settings_.lower_case_table_names) return names;
  const auto add = [&](const ObjectName& other) {
    if (other != name) names.push_back(other);
  };
  const auto search = [&](const Database& database) {
    const std::string& home = database.entry.name.empty() ? name.database : database.entry.name;
    if (name.table.empty()) return add({home, {}});
    database.tables.for_each(caseless_prefix(name.table), [&](const TableEntry& entry) {
      if (entry.presence != Presence::kAbsent) add({home, entry.name.table});
    });
  };
  databases_.for_each(caseless_prefix(name.database), search);
  databases_.for_each(caseless_prefix({}), search);
  return names;
}

std::shared_ptr<const TableDefinition> Catalog::find(const ObjectName& table) const {
  TableEntry entry = this->table(table);
  if (entry.presence != Presence::kAbsent || table.table != lower_name(table.table)) return std::move(entry.definition);
  // Rows of a table that can't exist under this spelling show that the server folds names.
  const std::vector<ObjectName> others = namesakes(table);
  return others.size() == 1 ? this->table(others.front()).definition : nullptr;
}

bool Catalog::knows(const ObjectName& name) const {
  if (name.table.empty()) {
    const DatabaseEntry entry = database(name.database);
    return entry.presence == Presence::kAbsent || !entry.charset.empty();
  }
  const TableEntry entry = table(name);
  return entry.presence == Presence::kAbsent || entry.definition != nullptr;
}

std::string Catalog::why_unknown(const ObjectName& table) const {
  if (find(table)) return {};
  const TableEntry entry = this->table(table);
  if (!entry.reason.empty()) return entry.reason;
  for (const ObjectName& other : namesakes(table)) {
    if (!find(other)) continue;
    return fmt::format("only {}.{} is defined, and the server's lower_case_table_names is not known", other.database,
                       other.table);
  }
  return entry.presence == Presence::kAbsent ? "by the statements seen so far it does not exist" : "";
}

void Catalog::apply(const Statement& statement) {
  if (statement.edit) apply_edit(*statement.edit, *this);
}

bool Catalog::is_about_temporary_table(const Statement& statement) const {
  if (statement.subjects.empty() || !statement.temporary_scope) return false;
  return temporary(*statement.temporary_scope, statement.subjects.front().name) != nullptr;
}

void Catalog::adopt(const Catalog& other, const ObjectName& name) {
  if (!settings_.lower_case_table_names) settings_.lower_case_table_names = other.settings_.lower_case_table_names;
  if (!name.table.empty()) return put(other.table(name));
  const DatabaseEntry theirs = other.database(name.database);
  DatabaseEntry ours = database(name.database);
  ours.presence = theirs.presence;
  ours.charset = theirs.charset;
  put(std::move(ours));
}

void Catalog::forget(const Statement& statement, const std::string& reason) {
  for (const std::string& name : statement.emptied_databases) reset({.name = name, .reason = reason});
  for (const ObjectName& name : statement.touches) {
    if (!name.table.empty()) {
      put(TableEntry{.name = name, .reason = reason});
      continue;
    }
    DatabaseEntry entry = database(name.database);
    entry.presence = Presence::kUnknown;
    entry.charset.clear();
    put(std::move(entry));
  }
}

Catalog::Database Catalog::copy_of(const std::string& database) const {
  const Database* found = databases_.find(key(database));
  return found != nullptr ? *found : Database{this->database(database), {}};
}

void Catalog::put(TableEntry entry) {
  Database database = copy_of(entry.name.database);
  std::string database_key = key(entry.name.database);
  std::string table_key = key(entry.name.table);
  if (entry.presence == Presence::kAbsent && database.entry.complete) {
    database.tables.erase(table_key);
  } else {
    database.tables.set(std::move(table_key), std::move(entry));
  }
  databases_.set(std::move(database_key), std::move(database));
}

void Catalog::put(DatabaseEntry entry) {
  Database database = copy_of(entry.name);
  std::string database_key = key(entry.name);
  database.entry = std::move(entry);
  databases_.set(std::move(database_key), std::move(database));
}

void Catalog::reset(DatabaseEntry entry) {
  std::string database_key = key(entry.name);
  if (entry.presence == Presence::kAbsent && settings_.complete) {
    databases_.erase(database_key);
  } else {
    databases_.set(std::move(database_key), {std::move(entry), {}});
  }
}

void Catalog::for_each_database(const std::function<void(const DatabaseEntry&)>& visit) const {
  databases_.for_each({}, [&](const Database& database) { visit(database.entry); });
}

void Catalog::for_each_table(const std::function<void(const TableEntry&)>& visit) const {
  databases_.for_each({}, [&](const Database& database) { database.tables.for_each({}, visit); });
}

const TableEntry* Catalog::temporary(std::uint32_t thread_id, const ObjectName& name) const {
  const Temporary* found = temporaries_.find(key(thread_id, name));
  return found == nullptr ? nullptr : &found->table;
}

void Catalog::put(Temporary temporary) {
  std::string temporary_key = key(temporary.thread_id, temporary.table.name);
  if (temporary.table.presence == Presence::kPresent) {
    temporaries_.set(std::move(temporary_key), std::move(temporary));
  } else {
    temporaries_.erase(temporary_key);
  }
}

void Catalog::for_each_temporary(const std::function<void(const Temporary&)>& visit) const {
  temporaries_.for_each({}, visit);
}

Catalog::Delta Catalog::delta_from(const Catalog* earlier) const {
  // Keys depend on the settings.
  Delta delta{.is_whole = earlier == nullptr || earlier->settings_ != settings_, .settings = settings_};
  const Catalog base = delta.is_whole ? Catalog() : *earlier;
  databases_.for_each_difference(base.databases_, [&](const Database* old, const Database* now) {
    if (now == nullptr) return delta.removed_databases.push_back(old->entry.name);
    delta.databases.push_back(now->entry);
    now->tables.for_each_difference(old != nullptr ? old->tables : PersistentMap<TableEntry>(),
                                    [&](const TableEntry* was, const TableEntry* is) {
                                      if (is == nullptr) return delta.removed_tables.push_back(was->name);
                                      delta.tables.push_back(*is);
                                    });
  });
  temporaries_.for_each_difference(base.temporaries_, [&](const Temporary* was, const Temporary* is) {
    delta.temporaries.push_back(is != nullptr ? *is : Temporary{was->thread_id, {.name = was->table.name}});
  });
  return delta;
}

void Catalog::apply(const Delta& delta) {
  if (delta.is_whole) *this = {};
  settings_ = delta.settings;
  for (const std::string& name : delta.removed_databases) databases_.erase(key(name));
  for (const DatabaseEntry& entry : delta.databases) put(entry);
  for (const ObjectName& name : delta.removed_tables) {
    Database database = copy_of(name.database);
    database.tables.erase(key(name.table));
    databases_.set(key(name.database), std::move(database));
  }
  for (const TableEntry& entry : delta.tables) put(entry);
  for (const Temporary& temporary : delta.temporaries) put(temporary);
}

bool Catalog::is_copy_of(const Catalog& other) const noexcept {
  return databases_.is_copy_of(other.databases_) && temporaries_.is_copy_of(other.temporaries_) &&
         settings_ == other.settings_;
}

}  // namespace rowtap
