#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "cluster/canal_nodes.h"
#include "cluster/elector.h"
#include "cluster/record_mirror.h"
#include "service/standby.h"

namespace rowtap {

// What a RunningService has only in a cluster. What its status shows is guarded as its pipes are.
struct ClusterSeat {
  using Clock = std::chrono::steady_clock;

  ClusterSeat(cluster::ClusterConfig config, DataDir& data, Doorbell& bell)
      : elector(std::move(config), data, bell), mirror(data) {}

  cluster::Elector elector;
  cluster::RecordMirror mirror;
  cluster::CanalNodes canal_nodes;
  // By source: those whose pipes run here.
  std::map<std::string, std::shared_ptr<cluster::Term>> terms;
  // By source: after a term that could not be taken up, others are to go first.
  std::map<std::string, Clock::time_point> unfit_until;
  // By source. A seed lasts until the relay log has begun.
  std::map<std::string, Backlog> backlogs;
  std::map<std::string, Source::Seed> seeds;
  Clock::time_point next_round;
  // Of the last round, unless it is an outage.
  std::string problem;
  bool has_warned_of_address = false;
};

}  // namespace rowtap
