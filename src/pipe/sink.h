#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/stop_signal.h"
#include "pipe/sink_verifier.h"
#include "rowtap/change.h"
#include "rowtap/filter.h"

namespace rowtap {

class Doorbell;
class Outlet;
class Tenure;

// Thrown by a sink for changes that it will never take, however often they are sent.
struct Refusal {
  // Why, and what would mend it. No row value but the key.
  std::string reason;
  // From confirm(): which of the batch's changes, counting every add() that returned. If the sink can't tell, the pipe
  // finds out with smaller batches.
  std::optional<std::size_t> index;
  // It takes an operator's decision: it can be skipped, but never becomes a dead letter.
  bool always_stops = false;
};

// A destination for one pipe's changes, used by one thread. It takes them in batches:
//
//   open(), then any number of: add()… send(), each followed in time by its confirm()
//
// After any exception but a Refusal from add(), the sink is destroyed and a new one is opened. An Error of kind
// kConnection, kIo or kAccess is retried with backoff; any other stops the pipe. Every wait has a time limit, and ends
// with Stopped once SinkContext::abort is raised.
class Sink {
 public:
  enum class Room : std::uint8_t {
    kPlenty,
    kLow,   // The batch ends with the transaction.
    kNone,  // The batch ends now.
  };

  virtual ~Sink() = default;

  // Connects, and shuts out whatever an earlier writer of this pipe may still have on its way. Returns the checkpoint
  // of the last batch that took effect, or nothing if the sink holds none.
  virtual std::optional<std::string> open() = 0;
  // After open(): whether checkpoints are stored with the data. If not, the pipe stores them, and delivery is at least
  // once. If so, a checkpoint that has vanished means that the data has too.
  [[nodiscard]] virtual bool keeps_checkpoint() const = 0;
  // How many batches may be sent and not yet confirmed. None may take effect unless all before it have.
  [[nodiscard]] virtual std::size_t most_in_flight() const { return 1; }

  // Copies what it needs of the change into the open batch. A Refusal leaves the batch as it was.
  virtual Room add(const Change& change) = 0;
  // For a pipe that has lost changes and copies its tables anew: the open batch, which holds nothing else and is sent
  // next, removes all that mirrors the source's rows. SinkSettings::check() has seen the tables that exist now.
  virtual void clear() {}
  // Closes the batch, which may be empty, and starts it on its way. The checkpoint is one line of JSON.
  virtual void send(std::string_view checkpoint) = 0;
  // Waits until the oldest batch that was sent has taken effect.
  virtual void confirm() = 0;
  // Called about once a second while nothing is in flight or added; may throw as confirm() does, but no Refusal.
  virtual void tend() {}
};

struct SinkContext {
  // Letters, digits, `_`, `-` and `.`.
  std::string pipe;
  // A path in the data directory at which the sink may keep one file. Its directory exists.
  std::string state_path;
  // The source has lower_case_table_names, so patterns of tables ignore case.
  bool ignores_case = false;
  // Outlives the sink.
  const StopSignal* abort = nullptr;
  std::function<void(const std::string&)> on_warning;
  // Where other pipes keep their checkpoints in the same server, as far as the sink could not guess it.
  std::vector<std::string> other_checkpoints;
  // The pipe's `include` and `exclude`.
  TableFilter filter;
  // Null outside a cluster. The pipe proves it after open(); a sink that writes data before then does so itself.
  Tenure* tenure = nullptr;
};

// Where in a server a pipe's checkpoint lies. Neither text holds a secret.
struct CheckpointPlace {
  std::string server;
  std::string key;
  bool is_default = true;
};

// A sink as the configuration describes it. Immutable.
class SinkSettings {
 public:
  virtual ~SinkSettings() = default;

  // Does not connect.
  [[nodiscard]] virtual std::unique_ptr<Sink> make(SinkContext context) const = 0;
  // Names the destination in logs and status, without a secret. A pipe whose target changes expects no checkpoint
  // there.
  [[nodiscard]] virtual std::string target() const = 0;
  // Narrows the pipe's `include` and `exclude`, by the source's names. For any thread.
  [[nodiscard]] virtual bool allows_table(std::string_view /*database*/, std::string_view /*table*/) const {
    return true;
  }
  // Throws ErrorKind::kUsage if the settings can't work for this table, as when a template names no column of it.
  virtual void check(const Table& /*table*/, bool /*ignores_case*/) const {}
  // A warning for each setting that names tables, but none of these. Only their names are set.
  [[nodiscard]] virtual std::vector<std::string> unmatched_rules(const std::vector<Table>& /*tables*/,
                                                                 bool /*ignores_case*/) const {
    return {};
  }
  // One for each name of its server. No two pipes may share one.
  [[nodiscard]] virtual std::vector<CheckpointPlace> checkpoint_places(const std::string& /*pipe*/) const { return {}; }
  // Why this sink can't do with rows that lack columns; empty if it can.
  [[nodiscard]] virtual std::string needs_whole_rows(const Table& /*table*/, bool /*ignores_case*/) const { return {}; }
  // Whether its checkpoint lies at SinkContext::state_path, where no other node of a cluster finds it.
  [[nodiscard]] virtual bool has_local_checkpoint() const { return false; }
  // Whether its consumer asks for changes, so that make_outlet() counts in place of make(). `bell` wakes the pipe.
  [[nodiscard]] virtual bool has_outlet() const { return false; }
  [[nodiscard]] virtual std::shared_ptr<Outlet> make_outlet(Doorbell& /*bell*/) const { return nullptr; }
  // Null for a sink that `rowtap verify` can't read back. Does not connect; these settings must outlive it.
  [[nodiscard]] virtual std::unique_ptr<SinkVerifier> make_verifier(const SinkContext& /*context*/) const {
    return nullptr;
  }
};

}  // namespace rowtap
