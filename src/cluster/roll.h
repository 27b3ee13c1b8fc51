#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/forms.h"

namespace rowtap::cluster {

// A cluster as one node sees it, and who should lead what. Nodes are known by their sessions.
struct Roll {
  struct Member {
    MemberNote note;
    // Of its node, which each heartbeat raises.
    std::int32_t version = 0;
    // It has sent no heartbeat for its session timeout, so its terms have lapsed.
    bool is_silent = false;
  };
  struct Seat {
    std::int32_t epoch = 0;
    std::optional<std::int64_t> holder;
  };

  // Null unless the seat's holder is heard from.
  [[nodiscard]] const Member* leader_of(const std::string& source) const;
  [[nodiscard]] std::vector<std::string> led_by(std::int64_t session) const;
  // Of those that are heard from, not busy, and have the source: the fittest, then the one that leads fewest.
  [[nodiscard]] std::optional<std::int64_t> best_for(const std::string& source) const;
  // Whether the best has changes that this node lacks, and won't get by waiting.
  [[nodiscard]] bool has_fitter(const std::string& source) const;
  // Whether the best is warm, and leads at least two fewer than this node.
  [[nodiscard]] bool has_idler(const std::string& source) const;

  std::int64_t self = 0;
  std::map<std::int64_t, Member> members;
  std::map<std::string, Seat> seats;
};

}  // namespace rowtap::cluster
