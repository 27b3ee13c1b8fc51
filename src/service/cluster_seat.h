#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "cluster/canal_nodes.h"
#include "cluster/elector.h"

namespace rowtap {

// What a RunningService has only in a cluster.
struct ClusterSeat {
  using Clock = std::chrono::steady_clock;

  ClusterSeat(cluster::ClusterConfig config, DataDir& data, Doorbell& bell) : elector(std::move(config), data, bell) {}

  cluster::Elector elector;
  cluster::CanalNodes canal_nodes;
  // By source: those whose pipes run here.
  std::map<std::string, std::shared_ptr<cluster::Term>> terms;
  // By source: after a term that could not be taken up, others are to go first.
  std::map<std::string, Clock::time_point> unfit_until;
  // By pipe: its record in the data directory.
  std::map<std::string, std::string> copies;
  Clock::time_point next_round;
  // The last that was logged.
  std::string problem;
  bool has_warned_of_address = false;
};

}  // namespace rowtap
