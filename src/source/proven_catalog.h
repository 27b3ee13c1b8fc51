#pragma once

#include <functional>
#include <optional>
#include <string>

#include "schema/catalog.h"
#include "source/later_ddl.h"
#include "source/session.h"

namespace rowtap {

// A server's catalog as it was at one point of its log. For an earlier point it vouches only for tables that no DDL in
// between has touched: that the shapes agree proves nothing, since two columns of one type may have changed places.
class ProvenCatalog {
 public:
  using DatabaseFilter = std::function<bool(const std::string&)>;

  // Reads the catalog, and again if DDL ran meanwhile. `session` is connected to `server`.
  ProvenCatalog(Session& session, const ServerLink& server, const DatabaseFilter& wanted);

  [[nodiscard]] const Catalog& catalog() const noexcept { return catalog_; }
  // Where the server's log stood for this catalog.
  [[nodiscard]] const Position& head() const noexcept { return head_; }
  // What it had executed a moment before; nothing without GTIDs.
  [[nodiscard]] const std::optional<GtidSet>& gtids() const noexcept { return gtids_; }

  // The caller fills it with the DDL between the stream and the head.
  [[nodiscard]] LaterDdl& later_ddl() noexcept { return later_ddl_; }
  // For DDL behind the head.
  void forget(const Statement& statement);
  // The stream has passed the head, and its positions are about to lose their meaning.
  void leave_behind();

  // Copies `name` into `catalog` if it holds at `order`, and otherwise returns why not.
  std::string supply(const ObjectName& name, const Position& order, Catalog& catalog) const;

 private:
  Catalog catalog_;
  Position head_;
  std::optional<GtidSet> gtids_;
  LaterDdl later_ddl_;
};

}  // namespace rowtap
