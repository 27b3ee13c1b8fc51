#include "admin/history.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace rowtap {
namespace {

constexpr double kTableWindowSeconds = 60;

std::uint64_t count_of(const SourceStatus& source) { return source.transactions; }

std::uint64_t count_of(const PipeStatus& pipe) {
  std::uint64_t sum = 0;
  for (const ChangeCount& change : pipe.changes) sum += change.count;
  return sum;
}

// A reload or an election may start a count anew.
double rate(std::uint64_t before, std::uint64_t now, double seconds) {
  return seconds > 0 ? static_cast<double>(now >= before ? now - before : now) / seconds : 0;
}

template <typename Part>
void extend(History::SeriesByName& all, const std::vector<Part>& parts, double since, double now) {
  History::SeriesByName kept;
  for (const Part& part : parts) {
    History::Series& series = kept[part.name] = std::move(all[part.name]);
    const std::uint64_t count = count_of(part);
    if (series.samples.size() == History::kMostSamples) series.samples.pop_front();
    series.samples.push_back({now, part.lag_seconds, rate(series.count, count, now - since)});
    series.count = count;
  }
  all = std::move(kept);
}

}  // namespace

void History::record(const ServiceStatus& status) {
  const double now = status.uptime_seconds;
  const double since = std::exchange(recorded_at_seconds_, now);
  extend(sources_, status.sources, since, now);
  extend(pipes_, status.pipes, since, now);
  if (now - newer_.at_seconds >= kTableWindowSeconds) older_ = std::exchange(newer_, table_counts(status));
}

History::TableCounts History::table_counts(const ServiceStatus& status) {
  TableCounts tables{status.uptime_seconds};
  for (const PipeStatus& pipe : status.pipes) {
    for (const ChangeCount& change : pipe.changes) {
      // Statements about a whole database have no table.
      if (!change.table.empty()) tables.counts[{pipe.name, change.database, change.table}] += change.count;
    }
  }
  return tables;
}

std::vector<History::TableLoad> History::busiest_tables(const ServiceStatus& status, std::size_t most) const {
  std::map<std::string, std::string> source_of;
  for (const PipeStatus& pipe : status.pipes) source_of[pipe.name] = pipe.source;
  const TableCounts now = table_counts(status);
  decltype(now.counts) places;
  std::vector<TableLoad> loads;
  for (const auto& [key, count] : now.counts) {
    const auto& [pipe, database, table] = key;
    const auto [place, is_new] = places.try_emplace({source_of[pipe], database, table}, loads.size());
    if (is_new) loads.push_back({source_of[pipe], database, table});
    TableLoad& load = loads[place->second];
    const auto older = older_.counts.find(key);
    const std::uint64_t before = older == older_.counts.end() ? 0 : older->second;
    load.changes = std::max(load.changes, count);
    load.per_second = std::max(load.per_second, rate(before, count, now.at_seconds - older_.at_seconds));
  }
  std::ranges::stable_sort(loads, std::greater(),
                           [](const TableLoad& load) { return std::pair(load.per_second, load.changes); });
  loads.resize(std::min(loads.size(), most));
  return loads;
}

}  // namespace rowtap
