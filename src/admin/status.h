#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rowtap/change.h"

namespace rowtap {

enum class RunState : std::uint8_t {
  kStarting,  // It has no position yet, so changes that commit now may be missed.
  kRunning,
  kRetrying,  // It is failing, and tries again by itself.
  kPaused,    // A pipe: by a command. A source: at the relay log's cap, or for a full disk.
  kStopped,   // It failed, and waits for a command.
  kOffline,   // The service is not running.
  kRemoved,   // A pipe that has a checkpoint, but is not in the configuration.
  kStandby,   // A pipe whose source this node of a cluster does not lead.
};

// What a source has taken in, or a pipe's sink has confirmed.
struct PositionStatus {
  // Empty without a position.
  std::string file;
  std::uint64_t offset = 0;
  // Empty without GTIDs.
  std::string gtids;
  // Of the last transaction; zero if there was none.
  std::int64_t commit_micros = 0;
  // The server had not yet closed the file at this time; zero if no such time is known.
  std::int64_t file_open_micros = 0;
};

struct Health {
  RunState state = RunState::kStarting;
  // How long it has been in that state.
  double state_seconds = 0;
  // Why it is retrying, paused or stopped.
  std::string problem;
  // Since the service started, as are all counts.
  std::uint64_t errors = 0;
  // The newest problem, which may have passed, and how long ago it was last met.
  std::string last_error;
  double last_error_seconds = 0;
};

struct SourceStatus {
  std::string name;
  // `db1:3306`
  std::string server;
  Health health;
  PositionStatus position;
  // The age of the last transaction taken in, or zero at the head of the server's log. Nothing while it is unknown.
  std::optional<double> lag_seconds;
  std::uint64_t transactions = 0;
  std::uint64_t relay_bytes = 0;
  std::uint64_t relay_segments = 0;
  std::uint64_t relay_max_bytes = 0;
  // How long the server keeps a closed binlog; zero if it purges none by age. Nothing while it is unknown.
  std::optional<double> binlog_expiry_seconds;
  // In a cluster. The name is empty while no node is known to lead it.
  std::string leader;
  bool is_leader = false;
  std::int64_t epoch = 0;
};

struct ChangeCount {
  std::string database;
  std::string table;
  Operation operation = Operation::kInsert;
  std::uint64_t count = 0;
};

struct SnapshotStatus {
  // Some table is being copied, or waits.
  bool is_active = false;
  // `db.table`; empty between tables. The estimates are the server's.
  std::string table;
  std::uint64_t table_rows = 0;
  std::uint64_t estimated_table_rows = 0;
  std::uint64_t later_tables = 0;
  std::uint64_t estimated_later_rows = 0;
  std::uint64_t rows = 0;
  std::uint64_t complete_tables = 0;
};

struct PipeStatus {
  std::string name;
  std::string source;
  // SinkSettings::target()
  std::string sink;
  Health health;
  PositionStatus position;
  // It reads from a connection of its own, as the source's relay log lacks its position.
  bool is_catching_up = false;
  // The age of the oldest transaction that the sink has not confirmed, or the source's lag if there is none.
  std::optional<double> lag_seconds;
  // How much of the relay log the sink has not confirmed.
  std::optional<std::uint64_t> lag_bytes;
  // Confirmed changes, under the source's names.
  std::vector<ChangeCount> changes;
  std::uint64_t dead_letters = 0;
  std::uint64_t skips = 0;
  // What the operator should know although the pipe runs, such as tables whose earlier rows are missing.
  std::vector<std::string> notes;
  SnapshotStatus snapshot;
  // Of a Canal destination, once a client has subscribed.
  std::optional<std::int64_t> client_id;
  std::string subscription;
};

struct NodeStatus {
  std::string name;
  bool is_self = false;
  // It has sent no heartbeat for a session timeout.
  bool is_silent = false;
  std::vector<std::string> leads;
};

struct ClusterStatus {
  std::string node;
  // Of the link to ZooKeeper.
  Health health;
  // None while that is down.
  std::vector<NodeStatus> nodes;
  std::vector<std::string> notes;
};

struct ServiceStatus {
  bool is_running = false;
  double uptime_seconds = 0;
  // Why the last reload was refused; empty if it was not.
  std::string reload_error;
  std::vector<SourceStatus> sources;
  std::vector<PipeStatus> pipes;
  std::optional<ClusterStatus> cluster;
};

struct PipeCommand {
  enum class Verb : std::uint8_t { kPause, kResume, kRewind, kSkip, kForget, kSnapshot };

  Verb verb = Verb::kPause;
  std::string pipe;
  // For kRewind, as --from.
  std::string to;
  // For kSnapshot. No patterns: all the pipe's tables.
  std::vector<std::string> tables;
  std::string where;
  bool clears = false;
  bool cancels = false;
};

// A service, or its data directory while it is not running. For any thread.
class ServiceControl {
 public:
  virtual ~ServiceControl() = default;

  virtual ServiceStatus status() = 0;
  // Returns what was done, as one line, once that is stored. Throws ErrorKind::kUsage for an unknown pipe or a command
  // that doesn't apply, and other kinds if it fails.
  virtual std::string command(const PipeCommand& command) = 0;
};

}  // namespace rowtap
