#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include "admin/status.h"
#include "canal/server.h"
#include "pipe/pipe.h"
#include "pipe/table_survey.h"
#include "service/config.h"
#include "state/data_dir.h"

namespace rowtap {

struct ClusterSeat;
namespace cluster {
class Term;
}
namespace zk {
class Session;
}

// The sources and pipes of one process. All but the overrides is for the thread that made it.
class RunningService final : public ServiceControl, public canal::Directory {
 public:
  explicit RunningService(std::unique_ptr<DataDir> data) noexcept;
  RunningService(const RunningService&) = delete;
  RunningService& operator=(const RunningService&) = delete;
  ~RunningService() override;

  // Call it first. In a cluster, `bell` rings when keep_house() is due at once. Throws Stopped too.
  void join(const std::optional<cluster::ClusterConfig>& config, Doorbell& bell, const StopSignal& stop);
  // Takes the sources and pipes that differ out of service, and sets up the new ones for start(). A configuration that
  // doesn't fit the servers' tables throws ErrorKind::kUsage before anything has changed. Throws Stopped too.
  void configure(const ServiceConfig& written, const StopSignal& stop);
  void start();
  void set_reload_error(std::string error);
  void keep_house();
  // Drains the pipes and stores their checkpoints. Commands are refused from then on.
  void shut_down();

  ServiceStatus status() override;
  std::string command(const PipeCommand& command) override;
  std::shared_ptr<canal::Mailbox> find(const std::string& destination, std::int64_t client_id) override;
  std::shared_ptr<canal::Mailbox> enroll(const std::string& destination, std::int64_t client_id) override;

 private:
  using Sources = std::map<std::string, std::unique_ptr<Source>>;
  using Records = std::map<std::string, PipeRecord>;
  using Surveys = std::map<std::string, std::optional<TableSurvey>>;

  Records stored_records();
  [[nodiscard]] Records with_running(const std::vector<PipeRecord>& stored) const;
  Surveys survey(const ServiceConfig& config, Sources& added, Records& records, const StopSignal& stop);
  void halt_what_differs(const ServiceConfig& config);
  void adopt_pipes(const ServiceConfig& config, Sources& added, const Surveys& surveys);
  bool take_on(PipeRecord& record, const PipeConfig& pipe, bool source_has_begun,
               const std::optional<TableSurvey>& survey);
  void keep_idle(Records& records);
  void replace(const ServiceConfig& config, Sources& added, Records& records);
  Source& source_named(const std::string& name, Sources& added);
  std::string command_here(const PipeCommand& command);
  std::string command_removed(const PipeCommand& command);
  std::string carry_out(const PipeCommand& command, Pipe& pipe);

  // Adds a pipe for each further client of a Canal destination.
  static ServiceConfig with_subscribers(ServiceConfig config, const Records& records);
  void open_canal_port(const ServiceConfig& config);
  Pipe& destination_named(const std::string& name);
  Pipe& add_subscriber(Pipe& first, std::int64_t client_id);
  void drop_subscriber(const std::string& name);

  // Null unless this node leads the source in a cluster.
  [[nodiscard]] std::shared_ptr<Tenure> tenure_of(const std::string& source) const;
  // For a source whose pipes run here.
  [[nodiscard]] RecordStore& store_of(const std::string& source) const;
  std::vector<PipeRecord> cluster_records();
  void follow_cluster();
  void follow_terms();
  void lead(const std::shared_ptr<cluster::Term>& term);
  void step_down(const std::vector<std::string>& sources);
  void leave_cluster();
  void run_pipes(const std::shared_ptr<cluster::Term>& term, Records& records);
  std::vector<PipeConfig> pipes_to_run(cluster::Term& term, Records& records);
  void seed(Source& source, const std::vector<const PipeRecord*>& records);
  void start_source(Source& source);
  void stand_by();
  void offer_sources();
  void publish_canal_nodes(zk::Session& session);
  // Nothing if the command is for this node.
  std::optional<std::string> send_to_leader(const PipeCommand& command);
  void save_removed(const PipeRecord& record);
  void add_cluster_status(ServiceStatus& status) const;

  std::unique_ptr<DataDir> data_;
  // Null outside a cluster.
  std::unique_ptr<ClusterSeat> cluster_;
  // Before the pipes, which hold its requests.
  std::unique_ptr<canal::Server> canal_;
  const std::chrono::steady_clock::time_point started_at_ = std::chrono::steady_clock::now();

  // One command or change of configuration at a time. They may take seconds, so the status needs only the second lock.
  std::mutex steering_;
  std::shared_mutex layout_;
  bool is_shut_down_ = false;
  ServiceConfig written_;
  Sources sources_;
  std::map<std::string, std::unique_ptr<Pipe>> pipes_;
  // Of pipes that are removed, or run on another node.
  std::vector<PipeRecord> idle_;
  std::string reload_error_;
};

}  // namespace rowtap
