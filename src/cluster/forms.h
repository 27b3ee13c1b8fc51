#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// What a cluster's nodes in ZooKeeper hold, as JSON. Reading throws ErrorKind::kCorrupt, or kState for a newer version.
namespace rowtap::cluster {

// How well a node could lead a source.
enum class Fitness : std::uint8_t {
  kFailing,     // It takes nothing in.
  kIncomplete,  // Its relay log lacks what some pipe has yet to deliver.
  kBehind,
  kWarm,
};

// What a node says of its service.
struct Offer {
  std::map<std::string, Fitness> sources;
  // Of all its pipes' settings.
  std::string digest;
  // Those that are set, each as SOURCE=ID.
  std::vector<std::string> server_ids;
  // The service is not attending to elections, as during a reload that waits for a server.
  bool is_busy = false;

  bool operator==(const Offer&) const = default;
};

struct MemberNote {
  std::string name;
  std::chrono::milliseconds session_timeout{0};
  Offer offer;
};

// A command on its way to a leader, and then its answer.
struct Errand {
  std::string source;
  std::string path;
  std::string body;
  // Of HTTP; zero until it is answered, and then `body` is the answer's.
  int status = 0;
};

std::string to_json(const MemberNote& note);
MemberNote member_from_json(std::string_view json, std::string_view where);
std::string to_json(const Errand& errand);
Errand errand_from_json(std::string_view json, std::string_view where);

// {"version":1,"KEY":[…]}
std::string names_to_json(const char* key, const std::vector<std::string>& names);
std::vector<std::string> names_from_json(const char* key, std::string_view json, std::string_view where);

}  // namespace rowtap::cluster
