#include "relay/source.h"

#include <algorithm>
#include <utility>

namespace rowtap {

Source::Source(const SourceConfig& config, const std::string& directory)
    : config_(config),
      board_("source", config.name),
      relay_(directory, config.relay, [this](const std::string& message) { board_.log(LogLevel::kWarning, message); }) {
  hold_.keep_from(RelayLog::kNoSegment);
}

void Source::start(std::optional<Seed> seed) {
  Intake::Options options{config_};
  if (seed) {
    options.starts_at = seed->place;
    options.catalog_at = [known = std::move(*seed)](const Place& place) {
      return place == known.place ? known.catalog : std::nullopt;
    };
  }
  intake_.emplace(relay_, board_, std::move(options));
}

void Source::reconfigure(const SourceConfig& config) {
  stop();
  config_ = config;
  relay_.log.set_limits(config.relay);
  board_.set(RunState::kStarting);
}

SourceStatus Source::status() const {
  const std::optional<RelayPlace> end = relay_.log.end();
  PositionStatus position = end ? position_status(end->place) : PositionStatus();
  if (end && intake_) position.file_open_micros = std::max(position.file_open_micros, intake_->at_head_micros());
  return {.name = config_.name,
          .server = intake_ ? intake_->server_name() : std::string(),
          .health = board_.health(),
          .position = std::move(position),
          .lag_seconds = lag_seconds(),
          .transactions = intake_ ? intake_->transactions() : 0,
          .relay_bytes = relay_.log.bytes_behind({}),
          .relay_segments = relay_.log.segment_count(),
          .relay_max_bytes = config_.relay.most_bytes,
          .binlog_expiry_seconds = intake_ ? intake_->binlog_expiry_seconds() : std::nullopt};
}

void Source::keep_house(bool is_last) {
  try {
    relay_.log.trim();
    relay_.log.sync(is_last);
    const std::optional<RelayLog::Segment> oldest = relay_.log.segment_from(0);
    if (oldest && std::exchange(pruned_before_, oldest->number) != oldest->number) {
      relay_.history.prune(oldest->head.start.schema_version);
    }
    has_failed_to_keep_house_ = false;
  } catch (const Error& error) {
    if (!std::exchange(has_failed_to_keep_house_, true)) board_.log(LogLevel::kWarning, error.what());
  }
}

PositionStatus position_status(const Place& place) {
  // Until the server has sent a transaction, a start by GTID stands at the head of a file.
  const Position position = std::max(place.position, place.skips_until.value_or(place.position));
  return {position.file, position.offset, place.is_located_by_gtids() ? place.history.gtids.to_string() : std::string(),
          place.history.last.commit_micros,
          std::max(place.history.last.commit_micros, std::int64_t{place.file_time} * 1'000'000)};
}

}  // namespace rowtap
