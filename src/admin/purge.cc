#include "admin/purge.h"

#include <algorithm>

#include "source/bound.h"

namespace rowtap {
namespace {

std::optional<double> seconds_left(const SourceStatus& source, std::int64_t file_open_micros) {
  const double expiry = source.binlog_expiry_seconds.value_or(0);
  if (expiry == 0 || file_open_micros == 0) return std::nullopt;
  return std::clamp(expiry - seconds_since(file_open_micros), 0.0, expiry);
}

}  // namespace

std::optional<double> purge_seconds(const SourceStatus& source) {
  return seconds_left(source, source.position.file_open_micros);
}

std::optional<double> purge_seconds(const PipeStatus& pipe, const ServiceStatus& service) {
  const auto source = std::ranges::find(service.sources, pipe.source, &SourceStatus::name);
  if (source == service.sources.end()) return std::nullopt;
  const PositionStatus& own = pipe.position;
  const PositionStatus& ahead = source->position;
  // Files are purged whole, so what the source knows of its file holds for each position in it.
  const bool shares_file = !own.file.empty() && own.file == ahead.file && own.offset <= ahead.offset;
  return seconds_left(*source, std::max(own.file_open_micros, shares_file ? ahead.file_open_micros : 0));
}

}  // namespace rowtap
