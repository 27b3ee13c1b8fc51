#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "admin/status.h"

namespace rowtap {

// The recent past of a service, made from its status at intervals. Times are its uptime. For one thread at a time.
class History {
 public:
  static constexpr int kIntervalSeconds = 5;
  static constexpr std::size_t kMostSamples = 180;

  struct Sample {
    double at_seconds = 0;
    std::optional<double> lag_seconds;
    // Since the sample before: a source's transactions, or a pipe's confirmed changes.
    double per_second = 0;
  };
  struct Series {
    std::deque<Sample> samples;
    // At the last sample.
    std::uint64_t count = 0;
  };
  using SeriesByName = std::map<std::string, Series>;

  // By the pipe that has confirmed most of it, as a sum would count one change several times.
  struct TableLoad {
    std::string source;
    std::string database;
    std::string table;
    std::uint64_t changes = 0;
    // Over the last one to two minutes.
    double per_second = 0;
  };

  // What the status no longer has is forgotten.
  void record(const ServiceStatus& status);

  [[nodiscard]] const SeriesByName& sources() const noexcept { return sources_; }
  [[nodiscard]] const SeriesByName& pipes() const noexcept { return pipes_; }
  // The busiest first.
  [[nodiscard]] std::vector<TableLoad> busiest_tables(const ServiceStatus& status, std::size_t most) const;

 private:
  struct TableCounts {
    double at_seconds = 0;
    // By pipe, database and table.
    std::map<std::tuple<std::string, std::string, std::string>, std::uint64_t> counts;
  };
  static TableCounts table_counts(const ServiceStatus& status);

  SeriesByName sources_;
  SeriesByName pipes_;
  double recorded_at_seconds_ = 0;
  TableCounts older_;
  TableCounts newer_;
};

}  // namespace rowtap
