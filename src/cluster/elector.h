#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "admin/status.h"
#include "cluster/cluster_config.h"
#include "cluster/roll.h"
#include "cluster/term.h"
#include "relay/doorbell.h"
#include "relay/health_board.h"
#include "state/data_dir.h"

namespace rowtap::cluster {

// A thread that keeps this node in its cluster: it sends the heartbeats, wins terms and ends them. It never waits for
// the service. For any thread.
class Elector {
 public:
  // The references must outlive it. `service_bell` rings when the terms may have changed, or a command has come.
  Elector(ClusterConfig config, DataDir& data, Doorbell& service_bell);
  Elector(const Elector&) = delete;
  Elector& operator=(const Elector&) = delete;
  ~Elector() { leave(); }

  // For a session timeout at most. Throws what no retry would mend, and Stopped.
  void await_joining(const StopSignal& stop);
  // It stands only for the sources that are offered, and only while that is repeated about once a second.
  void offer(Offer offer);
  // Has it look again, as after a term was ended.
  void wake() { bell_.ring(); }
  // Ends all terms and the session, so that the other nodes take over at once.
  void leave();

  [[nodiscard]] const ClusterConfig& config() const noexcept { return config_; }
  [[nodiscard]] const Layout& layout() const noexcept { return layout_; }
  // Throws ErrorKind::kConnection unless it has joined and is connected.
  [[nodiscard]] std::shared_ptr<zk::Session> session() const;
  // Empty until it has joined.
  [[nodiscard]] std::string node_id() const;
  [[nodiscard]] std::vector<std::shared_ptr<Term>> terms() const;
  // Nothing while it is out of touch.
  [[nodiscard]] std::optional<Roll> roll() const;
  [[nodiscard]] Health health() const { return board_.health(); }

 private:
  using Time = std::chrono::nanoseconds;
  struct Sighting {
    std::int32_t version = 0;
    Time since{0};
  };

  void run();
  void survive(const Error& error);
  void take_turn();
  void renew_session();
  void enter();
  void drop_lapsed_terms();
  [[nodiscard]] zk::Step heartbeat() const;
  void beat();
  Roll call_roll();
  bool elect(Roll& roll, const std::string& source);
  void take(Roll& roll, const std::string& source);
  void consider_giving_way(const Roll& roll);

  const ClusterConfig config_;
  const Layout layout_;
  DataDir* data_;
  Doorbell* service_bell_;
  Doorbell bell_;
  HealthBoard board_;

  // Only the thread changes these, but for the first three.
  mutable std::mutex mutex_;
  Offer offer_;
  Time offered_at_{0};
  bool is_leaving_ = false;
  std::shared_ptr<zk::Session> session_;
  bool has_joined_ = false;
  std::string node_id_;
  std::optional<Error> refusal_;
  std::map<std::string, std::shared_ptr<Term>> terms_;
  std::optional<Roll> roll_;

  // The thread's own.
  Offer announced_;
  Time beaten_at_{0};
  Time connected_at_{0};
  std::map<std::int64_t, Sighting> sightings_;
  // By source: since when it has had no leader; since when a fitter or idler node has been there.
  std::map<std::string, Time> vacant_since_;
  std::map<std::string, Time> outdone_since_;
  std::thread thread_;
};

}  // namespace rowtap::cluster
