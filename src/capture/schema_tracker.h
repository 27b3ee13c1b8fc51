#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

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

  explicit SchemaTracker(Options options);

  [[nodiscard]] const Options& options() const noexcept { return options_; }

  // A table map's plan, and the last transaction to take a share in it.
  struct CachedPlan {
    std::shared_ptr<const RowPlan> plan;
    std::uint64_t last_user = 0;
  };
  // The reference lasts until the next call of any function. Throws ErrorKind::kCorrupt, and what the fallback throws.
  CachedPlan& plan_for(Bytes table_description, ServerVersion server);

  [[nodiscard]] bool is_about_temporary_table(const Statement& statement) const {
    return catalog_.is_about_temporary_table(statement);
  }
  // `failed`: the server logged an error with it, so it may have been carried out in part. DDL that is not wanted lies
  // before the start.
  void apply(const Statement& statement, bool failed, bool is_wanted);
  // Ends a transaction: what it applied stays, or is undone.
  void keep_changes() noexcept { before_transaction_.reset(); }
  void undo_changes();

  void replace_catalog(Catalog catalog);

 private:
  struct TextHash {
    using is_transparent = void;
    std::size_t operator()(std::string_view text) const noexcept { return std::hash<std::string_view>()(text); }
  };

  std::shared_ptr<const RowPlan> compile(Bytes table_description, ServerVersion server);
  std::shared_ptr<const RowPlan> compile_wanted(const TableMap& map, ServerVersion server);
  [[nodiscard]] TableShape shape_of(const TableMap& map, const ObjectName& name, ServerVersion server) const;
  void drop_plans() noexcept;

  Options options_;
  Catalog catalog_;
  std::optional<Catalog> before_transaction_;
  Catalog before_start_;
  // By the table map's bytes, for this catalog and this server. Table ids are reused, so they can't be the key.
  std::unordered_map<std::string, CachedPlan, TextHash, std::equal_to<>> plans_;
  std::size_t planned_columns_ = 0;
  ServerVersion planned_for_;
};

}  // namespace rowtap
