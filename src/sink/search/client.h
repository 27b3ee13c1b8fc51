#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "sink/search/address.h"

namespace rowtap::search {

using Json = nlohmann::json;

// Null where the member is absent, or `object` is none.
const Json& member(const Json& object, const char* name);
// Empty where the member is no string.
std::string text_of(const Json& object, const char* name);

struct Reply {
  [[nodiscard]] bool is_ok() const noexcept { return status >= 200 && status < 300; }
  [[nodiscard]] std::string error_type() const { return text_of(member(body, "error"), "type"); }
  [[nodiscard]] bool lacks_index() const { return status == 404 && error_type() == "index_not_found_exception"; }

  long status = 0;
  // Null if it is no JSON.
  Json body;
  std::chrono::seconds retry_after{};
};

// A connection to one of a cluster's nodes. All that it throws is worth a retry.
class Client {
 public:
  // Both must outlive it.
  Client(const Address& address, const StopSignal& abort);

  // Throws only if there is no answer.
  HttpClient::Answer exchange(const char* method, std::string_view resource, std::string_view body,
                              std::string_view content_type = "application/json");
  Reply call(const char* method, std::string_view resource, const Json& body = {});
  // Throws unless it succeeds. `task` goes on from "can't".
  Json require(std::string_view task, const char* method, std::string_view resource, const Json& body = {});

  static Reply reply_of(const HttpClient::Answer& answer);
  // It shows the server's reason, so a reply about rows must have none.
  [[noreturn]] void fail_for(std::string_view task, const Reply& reply) const;
  [[noreturn]] void fail_unreadable(std::string_view task) const;
  // For at least that time, and for as long as the reply asks, within reason.
  void back_off(std::chrono::milliseconds least, const Reply& reply) const;

 private:
  void leave_node() const { *address_->turn = turn_ + 1; }

  const Address* address_;
  const StopSignal* abort_;
  std::size_t turn_;
  const HttpEndpoint* node_;
  HttpClient http_;
};

}  // namespace rowtap::search
