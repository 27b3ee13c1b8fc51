#pragma once

#include <optional>
#include <string>

#include "admin/status.h"
#include "relay/health_board.h"
#include "relay/intake.h"
#include "relay/relay.h"
#include "relay/source_config.h"

namespace rowtap {

// One server's relay log, and the intake that fills it.
class Source {
 public:
  // Throws ErrorKind::kIo or kState.
  Source(const SourceConfig& config, const std::string& directory);

  // Where a relay log that has not begun is to begin, in place of the source's `from`.
  struct Seed {
    Place place;
    std::optional<Catalog> catalog;
  };

  // These three are for a time when none of its pipes runs. Start it only once they all hold the log.
  void start(std::optional<Seed> seed = {});
  void stop() { intake_.reset(); }
  void reconfigure(const SourceConfig& config);

  [[nodiscard]] bool is_started() const noexcept { return intake_.has_value(); }
  [[nodiscard]] const SourceConfig& config() const noexcept { return config_; }
  [[nodiscard]] Relay& relay() noexcept { return relay_; }
  // See Intake::renew().
  void renew(bool doubts_catalog) {
    if (intake_) intake_->renew(doubts_catalog);
  }
  [[nodiscard]] std::optional<double> lag_seconds() const { return intake_ ? intake_->lag_seconds() : std::nullopt; }
  [[nodiscard]] SourceStatus status() const;

  // Claims segments for pipes that run on another node.
  void keep_from(std::uint64_t segment) { hold_.keep_from(segment); }
  // Applies the retention, and brings closed segments to the disk; the newest too if `is_last`.
  void keep_house(bool is_last);

 private:
  SourceConfig config_;
  HealthBoard board_;
  Relay relay_;
  Doorbell unheard_bell_;
  RelayLog::Hold hold_{relay_.log, unheard_bell_};
  std::optional<Intake> intake_;
  std::uint64_t pruned_before_ = 0;
  bool has_failed_to_keep_house_ = false;
};

PositionStatus position_status(const Place& place);

}  // namespace rowtap
