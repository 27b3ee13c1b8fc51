#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schema/persistent_map.h"
#include "schema/statement.h"
#include "schema/table_definition.h"

namespace rowtap {

enum class Presence : std::uint8_t { kUnknown, kAbsent, kPresent };

struct TableEntry {
  // An empty database stands for any in which nothing else is known of the name.
  ObjectName name;
  Presence presence = Presence::kUnknown;
  // Null for a table that is present but not understood; set for one that may be absent if a dump named no database.
  std::shared_ptr<const TableDefinition> definition;
  // Why there is no definition, as the end of a sentence.
  std::string reason;
};

struct DatabaseEntry {
  std::string name;
  Presence presence = Presence::kUnknown;
  // Empty if not known.
  std::string charset;
  // A table without an entry is absent.
  bool complete = false;
  // If not empty, why a table without an entry is unknown.
  std::string reason;
};

// The databases and tables of a server at one point of its log. A name is defined, known to be absent, or unknown;
// in a new catalog all are unknown. A copy takes constant time and is independent of the original.
class Catalog {
 public:
  // Null unless the table is defined. The pointer changes whenever the definition does.
  [[nodiscard]] std::shared_ptr<const TableDefinition> find(const ObjectName& table) const;
  // Whether the table or database is defined or known to be absent.
  [[nodiscard]] bool knows(const ObjectName& name) const;
  // Why find() gives null, as the end of a sentence; empty if the table was simply never defined.
  [[nodiscard]] std::string why_unknown(const ObjectName& table) const;

  // Never throws: a statement that does not fit the catalog makes its tables unknown.
  void apply(const Statement& statement);
  // Whether `statement`, not yet applied, is about a temporary table although its text doesn't say so.
  [[nodiscard]] bool is_about_temporary_table(const Statement& statement) const;

  // Takes over what `other` knows of one table, or of one database's defaults.
  void adopt(const Catalog& other, const ObjectName& name);
  // Makes unknown all that `statement` touches.
  void forget(const Statement& statement, const std::string& reason);

  // The rest is the plain model: for those who fill a catalog, change it or store it.

  // What is known of a name, with an entry of its own or not.
  [[nodiscard]] TableEntry table(const ObjectName& name) const;
  [[nodiscard]] DatabaseEntry database(const std::string& name) const;
  void put(TableEntry entry);
  void put(DatabaseEntry entry);
  // Also drops the entries of its tables.
  void reset(DatabaseEntry entry);
  void for_each_database(const std::function<void(const DatabaseEntry&)>& visit) const;
  void for_each_table(const std::function<void(const TableEntry&)>& visit) const;

  // While lower_case_table_names is not known: the other spellings with an entry, which may be the same object.
  [[nodiscard]] std::vector<ObjectName> namesakes(const ObjectName& name) const;

  struct Settings {
    std::optional<bool> lower_case_table_names;
    // A database without an entry is absent.
    bool complete = false;

    bool operator==(const Settings&) const = default;
  };
  [[nodiscard]] const Settings& settings() const noexcept { return settings_; }
  void set(const Settings& settings) noexcept { settings_ = settings; }

  // Temporary tables, which only statement logging shows.
  struct Temporary {
    std::uint32_t thread_id = 0;
    TableEntry table;
  };
  [[nodiscard]] const TableEntry* temporary(std::uint32_t thread_id, const ObjectName& name) const;
  // One that is not present is dropped.
  void put(Temporary temporary);
  void for_each_temporary(const std::function<void(const Temporary&)>& visit) const;

  // What it takes to get from one catalog to another.
  struct Delta {
    // It starts from an empty catalog.
    bool is_whole = false;
    Settings settings;
    std::vector<std::string> removed_databases;
    std::vector<DatabaseEntry> databases;
    std::vector<ObjectName> removed_tables;
    std::vector<TableEntry> tables;
    std::vector<Temporary> temporaries;
  };
  // Without `earlier`, the whole. Costs in proportion to the difference.
  [[nodiscard]] Delta delta_from(const Catalog* earlier) const;
  void apply(const Delta& delta);
  // Whether neither has changed since one was copied from the other.
  [[nodiscard]] bool is_copy_of(const Catalog& other) const noexcept;

 private:
  struct Database {
    DatabaseEntry entry;
    PersistentMap<TableEntry> tables;
  };

  [[nodiscard]] std::string key(const std::string& name) const;
  [[nodiscard]] std::string key(std::uint32_t thread_id, const ObjectName& name) const;
  [[nodiscard]] Database copy_of(const std::string& database) const;

  Settings settings_;
  PersistentMap<Database> databases_;
  PersistentMap<Temporary> temporaries_;
};

}  // namespace rowtap
