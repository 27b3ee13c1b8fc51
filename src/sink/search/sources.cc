#include "sink/search/sources.h"

#include "sink/search/client.h"

namespace rowtap::search {
namespace {

constexpr std::string_view kTask = "read documents";

// Moves the sources out of an answer to _mget, and leaves their numbers in their place. A parser would round the
// numbers in them.
std::string cut_out_sources(std::string_view answer, std::vector<std::string>& sources) {
  constexpr int kDocumentDepth = 3;
  std::string rest;
  std::string_view last_string;
  std::size_t copied = 0;
  bool is_in_source = false;
  int depth = 0;
  for (std::size_t at = 0; at < answer.size(); ++at) {
    const char sign = answer[at];
    if (sign == '"') {
      const std::size_t start = ++at;
      while (at < answer.size() && answer[at] != '"') at += answer[at] == '\\' ? 2 : 1;
      last_string = answer.substr(start, at - start);
    } else if (sign == '{' || sign == '[') {
      if (depth++ != kDocumentDepth || last_string != "_source") continue;
      rest.append(answer.substr(copied, at - copied)).append(std::to_string(sources.size()));
      copied = at;
      is_in_source = true;
    } else if ((sign == '}' || sign == ']') && --depth == kDocumentDepth && std::exchange(is_in_source, false)) {
      sources.emplace_back(answer.substr(copied, at + 1 - copied));
      copied = at + 1;
    }
  }
  return rest.append(answer.substr(copied));
}

}  // namespace

std::vector<std::optional<std::string>> read_sources(Client& client, std::span<const DocumentName> names) {
  if (names.empty()) return {};
  Json wanted = Json::array();
  for (const DocumentName& name : names) wanted.push_back({{"_index", name.index}, {"_id", name.id}});
  HttpClient::Answer answer = client.exchange("POST", "/_mget", Json{{"docs", std::move(wanted)}}.dump());
  std::vector<std::string> sources;
  answer.body = cut_out_sources(answer.body, sources);
  const Reply reply = Client::reply_of(answer);
  if (!reply.is_ok()) client.fail_for(kTask, reply);
  const Json& documents = member(reply.body, "docs");
  if (!documents.is_array() || documents.size() != names.size()) client.fail_unreadable(kTask);

  std::vector<std::optional<std::string>> found;
  for (const Json& document : documents) {
    const Json& number = member(document, "_source");
    if (number.is_number_unsigned() && number < sources.size()) {
      found.emplace_back(std::move(sources[number.get<std::size_t>()]));
    } else if (member(document, "found") == true) {
      found.emplace_back("");  // Its index keeps no sources.
    } else if (member(document, "found") == false || Reply{404, document}.lacks_index()) {
      found.emplace_back();
    } else {
      client.fail_for(kTask, {reply.status, document});
    }
  }
  return found;
}

}  // namespace rowtap::search
