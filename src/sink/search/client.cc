#include "sink/search/client.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::search {
namespace {

constexpr std::chrono::seconds kLongestRetryAfter(60);
constexpr std::size_t kLongestReason = 600;

std::string_view advice_for(long status) {
  if (status >= 300 && status < 400) return "; redirects are not followed, so set sink to the final URL";
  if (status == 401) return "; check the URL's login, or api_key";
  return {};
}

}  // namespace

const Json& member(const Json& object, const char* name) {
  static const Json none;
  const auto found = object.find(name);
  return found == object.end() ? none : *found;
}

std::string text_of(const Json& object, const char* name) {
  const Json& text = member(object, name);
  return text.is_string() ? text.get<std::string>() : std::string();
}

Client::Client(const Address& address, const StopSignal& abort)
    : address_(&address),
      abort_(&abort),
      turn_(*address.turn),
      node_(&address.nodes[turn_ % address.nodes.size()]),
      http_(*node_, abort) {}

HttpClient::Answer Client::exchange(const char* method, std::string_view resource, std::string_view body,
                                    std::string_view content_type) {
  abort_->throw_if_raised();
  std::vector<std::string> headers{"Accept: application/json", fmt::format("Content-Type: {}", content_type)};
  if (!address_->api_key.empty()) headers.push_back("Authorization: ApiKey " + address_->api_key);
  try {
    return http_.request(method, resource, headers, body);
  } catch (const Error&) {
    leave_node();
    throw;
  }
}

Reply Client::reply_of(const HttpClient::Answer& answer) {
  Json body = Json::parse(answer.body, nullptr, false);
  return {answer.status, body.is_discarded() ? Json() : std::move(body), answer.retry_after};
}

Reply Client::call(const char* method, std::string_view resource, const Json& body) {
  return reply_of(exchange(method, resource, body.is_null() ? "" : body.dump()));
}

Json Client::require(std::string_view task, const char* method, std::string_view resource, const Json& body) {
  Reply reply = call(method, resource, body);
  if (!reply.is_ok()) fail_for(task, reply);
  if (!reply.body.is_object()) fail_unreadable(task);
  return std::move(reply.body);
}

void Client::fail_for(std::string_view task, const Reply& reply) const {
  if (reply.status >= 500) leave_node();
  std::string cause = reply.error_type();
  // What answers a failed login may quote it.
  const std::string reason = reply.status == 401 ? "" : text_of(member(reply.body, "error"), "reason");
  if (!reason.empty()) cause += ": " + reason.substr(0, kLongestReason);
  back_off({}, reply);
  fail(reply.status == 401 || reply.status == 403 ? ErrorKind::kAccess : ErrorKind::kConnection,
       "{}: can't {}: HTTP {}{}{}{}", node_->origin, printable(task), reply.status, cause.empty() ? "" : ", ",
       printable(cause), advice_for(reply.status));
}

void Client::fail_unreadable(std::string_view task) const {
  leave_node();
  fail(ErrorKind::kConnection, "{}: can't {}: the answer is not that of Elasticsearch 7 or 8, or of OpenSearch",
       node_->origin, printable(task));
}

void Client::back_off(std::chrono::milliseconds least, const Reply& reply) const {
  const auto wait = std::max<std::chrono::milliseconds>(least, std::min(reply.retry_after, kLongestRetryAfter));
  if (wait.count() > 0) abort_->sleep(wait);
}

}  // namespace rowtap::search
