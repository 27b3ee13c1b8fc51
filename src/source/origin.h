#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/stop_signal.h"
#include "base/warnings.h"
#include "binlog/event_source.h"
#include "capture/assembler.h"
#include "rowtap/stream.h"
#include "source/place.h"
#include "source/window.h"

namespace rowtap {

// What a stream's parts share. It outlives them all.
struct StreamContext {
  StreamOptions options;
  Warnings warnings;
  StopSignal stop;
  // For a server, in place of options.from.
  std::optional<Place> resumes_at;
  // See Assembler::Options.
  bool defers_refusals = false;
};

// Where a stream's events come from, with all that depends on whether that is a server or files.
class Origin {
 public:
  virtual ~Origin() = default;

  // Connects; the rest holds only after this.
  virtual void open() = 0;

  [[nodiscard]] virtual EventSource& events() = 0;
  [[nodiscard]] virtual Window& window() = 0;
  [[nodiscard]] virtual EarlierLog& earlier_log() = 0;
  // Null without a server.
  [[nodiscard]] virtual SchemaFallback* fallback() = 0;
  [[nodiscard]] virtual std::optional<bool> lower_case_table_names() const = 0;

  // Whether --from can be a GTID set here.
  [[nodiscard]] virtual bool starts_by_gtid() const { return true; }
  // Whether the server left out transactions, and with them perhaps DDL, ahead of the one that starts here.
  [[nodiscard]] virtual bool may_have_skipped_ddl() const { return false; }
  // Called between reads, for work that is due by the clock.
  virtual void tend() {}
  // A connection was lost while the current event was handled. Arranges for its transaction to come again, or throws.
  virtual void recover(const Error& error) { throw error; }

  // The rest is for a server alone.

  // Behind the settled transactions.
  [[nodiscard]] virtual Place place() const { return {}; }
  // Why there is no connection; nothing if there is one.
  [[nodiscard]] virtual std::optional<std::string> outage() const { return std::nullopt; }
  [[nodiscard]] virtual std::string server_name() const { return {}; }

  struct CatalogHere {
    Catalog catalog;
    // DDL up to there hides some tables, so ask again behind it.
    std::optional<Position> grows_at;
  };
  // All of the server's catalog that is proven to hold at place().
  virtual CatalogHere catalog_here() { return {}; }
};

// These throw ErrorKind::kUsage or kIo.
std::unique_ptr<Origin> make_server_origin(ServerAddress server, StreamContext& context);
std::unique_ptr<Origin> make_file_origin(const std::vector<std::string>& paths, std::optional<ServerAddress> server,
                                         StreamContext& context);

}  // namespace rowtap
