#include <algorithm>

#include "base/fail.h"
#include "pipe/pipe_keeper.h"
#include "service/pipe_commands.h"
#include "service/service.h"

namespace rowtap {
namespace {

class IdleService final : public ServiceControl {
 public:
  explicit IdleService(std::unique_ptr<DataDir> data) noexcept : data_(std::move(data)) {}

  ServiceStatus status() override {
    ServiceStatus status;
    for (const std::string& name : data_->source_names()) {
      SourceStatus& source = status.sources.emplace_back(Source({.name = name}, data_->source_path(name)).status());
      source.health = {.state = RunState::kOffline};
    }
    for (const PipeRecord& record : data_->pipes()) {
      if (record.is_forgotten) continue;
      status.pipes.emplace_back(status_of(record)).health.state = record.fault       ? RunState::kStopped
                                                                  : record.is_paused ? RunState::kPaused
                                                                                     : RunState::kOffline;
    }
    return status;
  }

  std::string command(const PipeCommand& command) override {
    if (data_->membership()) {
      fail(ErrorKind::kUsage,
           "this node of a cluster is not running, and has only copies of the pipes' records; start it, or run the "
           "command on another node");
    }
    PipeRecord record = find_record(data_->pipes(), command.pipe);
    const std::string result = apply_command(command, record);
    data_->save(record, true);
    if (record.is_forgotten) remove_path(data_->catch_up_path(record.name));
    return result + " (the service is not running; this holds from its next start)";
  }

 private:
  std::unique_ptr<DataDir> data_;
};

}  // namespace

std::unique_ptr<ServiceControl> open_idle_service(const std::string& data_dir) {
  if (!DataDir::exists(data_dir)) {
    fail(ErrorKind::kUsage, "{} is no data directory, or the service has never run there; check data_dir", data_dir);
  }
  std::unique_ptr<DataDir> data = DataDir::open(data_dir);
  return data ? std::make_unique<IdleService>(std::move(data)) : nullptr;
}

}  // namespace rowtap
