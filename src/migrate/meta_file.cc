#include "migrate/meta_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/fail.h"

namespace rowtap {
namespace {

using Json = nlohmann::json;

// Null if it is absent, which is how Canal writes most nulls.
const Json& member(const Json& object, const char* name) {
  static const Json absent;
  if (!object.is_object() && !object.is_null()) fail(ErrorKind::kCorrupt, "what should hold {} is no object", name);
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

std::string text_of(const Json& object, const char* name) {
  const Json& value = member(object, name);
  if (!value.is_string() && !value.is_null()) fail(ErrorKind::kCorrupt, "{} is not text", name);
  return value.is_null() ? std::string() : value.get<std::string>();
}

template <typename Limit>
std::optional<std::int64_t> number_of(const Json& object, const char* name) {
  const Json& value = member(object, name);
  if (value.is_null()) return std::nullopt;
  if (!value.is_number_integer() || !std::in_range<Limit>(value.get<std::int64_t>())) {
    fail(ErrorKind::kCorrupt, "{} is not a possible number", name);
  }
  return value.get<std::int64_t>();
}

CanalCursor read_cursor(const Json& json) {
  const Json& place = member(json, "postion");  // So Canal spells it.
  const Json& address = member(member(json, "identity"), "sourceAddress");
  const std::optional<std::int64_t> offset = number_of<std::uint64_t>(place, "position");
  const std::int64_t millis = number_of<std::uint64_t>(place, "timestamp").value_or(0);
  CanalCursor cursor{.position = {text_of(place, "journalName"), static_cast<std::uint64_t>(offset.value_or(0))},
                     .server_id = number_of<std::uint32_t>(place, "serverId"),
                     .gtids = text_of(place, "gtid")};
  if (!offset || cursor.position.file.empty()) fail(ErrorKind::kCorrupt, "a cursor lacks its file or its offset");
  // Without it, nothing would show that the event at the offset is the one that Canal meant.
  if (millis == 0 || !std::in_range<std::uint32_t>(millis / 1000)) fail(ErrorKind::kCorrupt, "a cursor lacks its time");
  cursor.second = millis / 1000;
  // Fastjson writes {"$ref":…} for an object that two cursors share.
  cursor.server = {text_of(address, "address"),
                   static_cast<std::uint16_t>(number_of<std::uint16_t>(address, "port").value_or(0))};
  return cursor;
}

}  // namespace

void sort_clients(std::vector<StoredClient>& clients) {
  std::ranges::sort(clients, {},
                    [](const StoredClient& client) { return std::pair(client.id != kUsualClientId, client.id); });
}

CanalCursor parse_cursor(std::string_view json) {
  const Json root = Json::parse(json, nullptr, false);
  if (root.is_discarded()) fail(ErrorKind::kCorrupt, "it is not whole JSON in UTF-8");
  return read_cursor(root);
}

std::vector<StoredClient> parse_meta_file(std::string_view json, const std::string& destination) {
  const Json root = Json::parse(json, nullptr, false);
  if (root.is_discarded())
    fail(ErrorKind::kCorrupt, "it is not whole JSON in UTF-8; Canal cuts it short if it is killed");
  const Json& entries = member(root, "clientDatas");
  if (!entries.is_array()) fail(ErrorKind::kCorrupt, "it has no list clientDatas");
  std::vector<StoredClient> clients;
  for (const Json& entry : entries) {
    const Json& identity = member(entry, "clientIdentity");
    const std::optional<std::int64_t> id = number_of<std::int16_t>(identity, "clientId");
    if (!id || std::ranges::count(clients, *id, &StoredClient::id) > 0) {
      fail(ErrorKind::kCorrupt, "a clientId is missing or stands twice");
    }
    if (text_of(identity, "destination") != destination) {
      fail(ErrorKind::kCorrupt, "its client {} belongs to another destination, as in a copied folder", *id);
    }
    const Json& cursor = member(entry, "cursor");
    clients.push_back(
        {*id, text_of(identity, "filter"), cursor.is_null() ? std::nullopt : std::optional(read_cursor(cursor))});
  }
  sort_clients(clients);
  return clients;
}

}  // namespace rowtap
