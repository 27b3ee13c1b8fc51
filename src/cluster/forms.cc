#include "cluster/forms.h"

#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "state/database.h"

namespace rowtap::cluster {
namespace {

using Json = nlohmann::ordered_json;

constexpr unsigned kVersion = 1;

std::string text_of(const Json& fields) {
  Json whole{{"version", kVersion}};
  whole.update(fields);
  return whole.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename Read>
auto parse(std::string_view text, std::string_view where, const Read& read) {
  try {
    const Json json = Json::parse(text);
    require_known_version(where, json.at("version").get<std::uint64_t>(), kVersion);
    return read(json);
  } catch (const Json::exception&) {
    fail(ErrorKind::kCorrupt, "{} is damaged, or was not written by rowtap", where);
  }
}

}  // namespace

std::string to_json(const MemberNote& note) {
  return text_of({{"name", note.name},
                  {"session_millis", note.session_timeout.count()},
                  {"sources", note.offer.sources},
                  {"digest", note.offer.digest},
                  {"server_ids", note.offer.server_ids},
                  {"busy", note.offer.is_busy}});
}

MemberNote member_from_json(std::string_view json, std::string_view where) {
  return parse(json, where, [](const Json& fields) {
    MemberNote note{.session_timeout = std::chrono::milliseconds(fields.at("session_millis").get<std::int32_t>())};
    fields.at("name").get_to(note.name);
    fields.at("sources").get_to(note.offer.sources);
    fields.at("digest").get_to(note.offer.digest);
    fields.at("server_ids").get_to(note.offer.server_ids);
    fields.at("busy").get_to(note.offer.is_busy);
    return note;
  });
}

std::string to_json(const Errand& errand) {
  return text_of({{"source", errand.source}, {"path", errand.path}, {"body", errand.body}, {"status", errand.status}});
}

Errand errand_from_json(std::string_view json, std::string_view where) {
  return parse(json, where, [](const Json& fields) {
    const auto text = [&](const char* key) { return fields.at(key).get<std::string>(); };
    return Errand{text("source"), text("path"), text("body"), fields.at("status").get<int>()};
  });
}

std::string names_to_json(const char* key, const std::vector<std::string>& names) {
  Json fields;
  fields[key] = names;
  return text_of(fields);
}

std::vector<std::string> names_from_json(const char* key, std::string_view json, std::string_view where) {
  return parse(json, where, [&](const Json& fields) { return fields.at(key).get<std::vector<std::string>>(); });
}

}  // namespace rowtap::cluster
