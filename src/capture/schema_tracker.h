#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "base/warnings.h"
#include "capture/row_plan.h"
#include "rowtap/filter.h"
#include "schema/catalog.h"

namespace rowtap {

// Knows tables that the log has not defined: in effect, a server's present catalog.
class SchemaFallback {
 public:
  virtual ~SchemaFallback() = default;

  // Puts a table or database into `catalog` if it is certain how it was defined when the current transaction began.
  // Otherwise returns why not, as the end of a sentence. More effort is due if rows depend on the answer.
  virtual std::string supply(const ObjectName& name, Catalog& catalog, bool rows_depend_on_it) = 0;
  // The current transaction runs this DDL.
  virtual void notice(const Statement& statement) = 0;
};

// The catalog at the log's current position, and the plans compiled from it.
class SchemaTracker {
 public:
  struct Options {
    TableFilter filter;
    // Go on with what is known where the columns are not.
    bool positional = false;
    std::optional<bool> lower_case_table_names;
    // Must outlive the tracker. May be null.
    SchemaFallback* fallback = nullptr;
  };

  // `warnings` must outlive the tracker.
  SchemaTracker(Options options, Warnings& warnings);

  [[nodiscard]] const Options& options() const noexcept { return options_; }

  // A table map's plan, and the last transaction to take a share in it.
  struct CachedPlan {
    std::shared_ptr<const RowPlan> plan;
    std::uint64_t last_user = 0;
  };
  // The reference lasts until the next call of any function. Throws ErrorKind::kCorrupt, and what the fallback throws.
  CachedPlan& plan_for(Bytes table_description, ServerVersion server);

  // `failed`: the server logged an error with it, so it may have been carried out in part. DDL that is not wanted lies
  // before the start.
  void apply(const Statement& statement, bool failed, bool is_wanted);
  // Ends a transaction: what it applied stays, or is undone.
  void keep_changes() noexcept { before_transaction_.reset(); }
  void undo_changes();

  [[nodiscard]] const Catalog& catalog() const noexcept { return catalog_; }
  void replace_catalog(Catalog catalog);
  // Makes `base` the catalog, with the tables that the log alone has defined.
  void underlay_catalog(Catalog base);
  // Adds what `base` knows and the catalog does not.
  void complete_catalog(Catalog base);
  // From now on, a definition that the log contradicts may be replaced by the server's, as at a new start.
  void doubt_catalog() { before_start_ = catalog_; }
  void forget(const Statement& statement, const std::string& reason);
  // Whether wanted rows of the table have come.
  [[nodiscard]] bool has_planned(const ObjectName& table) const { return planned_tables_.contains(table); }

 private:
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const noexcept { return std::hash<std::string_view>()(text); }
  };

  std::shared_ptr<const RowPlan> compile(Bytes table_description, ServerVersion server);
  TableShape wanted_shape_of(const TableMap& map, const ObjectName& name, ServerVersion server);
  [[nodiscard]] TableShape shape_of(const TableMap& map, const ObjectName& name, ServerVersion server) const;
  void presume_database_charset(const Statement& statement, bool is_wanted);
  void drop_plans() noexcept;

  Options options_;
  Warnings* warnings_;
  Catalog catalog_;
  std::optional<Catalog> before_transaction_;
  Catalog before_start_;
  // By the table map's bytes, for this catalog and this server. Table ids are reused, so they can't be the key.
  std::unordered_map<std::string, CachedPlan, TextHash, std::equal_to<>> plans_;
  std::pair<const std::string, CachedPlan>* last_plan_ = nullptr;
  std::size_t planned_columns_ = 0;
  ServerVersion planned_for_;
  std::set<ObjectName> planned_tables_;
};

}  // namespace rowtap
