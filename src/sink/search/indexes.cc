#include "sink/search/indexes.h"

#include "base/fail.h"
#include "base/url.h"
#include "base/words.h"

namespace rowtap::search {
namespace {

// The servers take request lines of 4 KiB.
constexpr std::size_t kLongestNameList = 2500;
constexpr int kPageHits = 2000;
constexpr const char* kScrollLife = "5m";

// An index that is restored in place keeps its UUID, but gets a new one for its history.
constexpr std::string_view kIdentitySettings = "_settings/index.uuid,index.history.uuid";

std::string uuid_in(const Json& index) {
  const Json& settings = member(member(index, "settings"), "index");
  const std::string history = text_of(member(settings, "history"), "uuid");
  return text_of(settings, "uuid") + (history.empty() ? "" : "/" + history);
}

// A shard that fails leaves its documents out, with status 200.
void require_all_shards(const Json& answer, const std::string& task) {
  if (member(member(answer, "_shards"), "failed") == 0 && member(answer, "timed_out") != true) return;
  fail(ErrorKind::kConnection, "can't {}: not all shards answer", printable(task));
}

}  // namespace

std::optional<IndexIdentity> find_index(Client& client, const std::string& name) {
  const std::string task = "look at the index " + name;
  const Reply reply = client.call("GET", fmt::format("/{}/{}", percent_encoded(name), kIdentitySettings));
  if (reply.lacks_index()) return std::nullopt;
  if (!reply.is_ok()) client.fail_for(task, reply);
  if (!reply.body.is_object() || reply.body.empty() || uuid_in(reply.body.front()).empty())
    client.fail_unreadable(task);
  if (reply.body.size() > 1) {
    fail(ErrorKind::kSink,
         "{} stands for several indexes, so a change could miss its row's document; set `index` to one of them",
         printable(name));
  }
  return IndexIdentity{reply.body.begin().key(), uuid_in(reply.body.front())};
}

std::map<std::string, IndexIdentity> find_indexes(Client& client, const std::set<std::string>& names) {
  std::map<std::string, IndexIdentity> found;
  for (auto next = names.begin(); next != names.end();) {
    const auto first = next;
    std::string list;
    while (next != names.end() && list.size() < kLongestNameList)
      list += (list.empty() ? "" : ",") + percent_encoded(*next++);
    const Json answer = client.require("look at the indexes", "GET",
                                       fmt::format("/{}/{}?ignore_unavailable=true", list, kIdentitySettings));
    for (auto name = first; name != next; ++name) {
      if (std::string uuid = uuid_in(member(answer, name->c_str())); !uuid.empty()) {
        found[*name] = {*name, std::move(uuid)};
      } else if (std::optional<IndexIdentity> behind_alias = find_index(client, *name)) {
        found[*name] = std::move(*behind_alias);
      }
    }
  }
  return found;
}

IndexIdentity find_or_create_index(Client& client, const std::string& name, std::string_view settings) {
  if (std::optional<IndexIdentity> identity = find_index(client, name)) return *identity;
  const std::string task = "create the index " + name;
  const Reply reply = client.call("PUT", '/' + percent_encoded(name), {{"settings", Json::parse(settings)}});
  if (!reply.is_ok() && reply.error_type() != "resource_already_exists_exception") client.fail_for(task, reply);
  if (std::optional<IndexIdentity> identity = find_index(client, name)) return *identity;
  fail(ErrorKind::kConnection, "can't {}: it is gone again", printable(task));
}

void scan_index(Client& client, const std::string& name, const Json& source,
                const std::function<void(const Json& hits)>& visit) {
  const std::string task = "list the documents of " + name;
  const Reply refresh = client.call("POST", fmt::format("/{}/_refresh", percent_encoded(name)));
  if (refresh.lacks_index()) return;
  if (!refresh.is_ok()) client.fail_for(task, refresh);
  require_all_shards(refresh.body, task);

  Json page = client.require(
      task, "POST",
      fmt::format("/{}/_search?scroll={}&allow_partial_search_results=false", percent_encoded(name), kScrollLife),
      {{"size", kPageHits}, {"sort", Json::array({"_doc"})}, {"version", true}, {"_source", source}});
  const Json total = member(member(member(page, "hits"), "total"), "value");
  if (!total.is_number_unsigned()) client.fail_unreadable(task);
  for (std::uint64_t seen = 0;;) {
    require_all_shards(page, task);
    const Json& hits = member(member(page, "hits"), "hits");
    if (!hits.is_array() || (hits.empty() && total != seen)) client.fail_unreadable(task);
    visit(hits);
    if (seen += hits.size(); total <= seen) break;
    page = client.require(task, "POST", "/_search/scroll",
                          {{"scroll", kScrollLife}, {"scroll_id", text_of(page, "_scroll_id")}});
  }
  client.call("DELETE", "/_search/scroll", {{"scroll_id", text_of(page, "_scroll_id")}});
}

}  // namespace rowtap::search
