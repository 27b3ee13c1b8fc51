#include "sink/search/bulk.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <numeric>

#include "base/words.h"
#include "format/json_values.h"
#include "sink/search/client.h"

namespace rowtap::search {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kResource = "/_bulk?filter_path=error,items.*.status,items.*.result,items.*.error";
// Then the pipe shows that it is retrying, and goes on with its own backoff.
constexpr int kMostFruitlessTries = 4;

bool is_busy(long status) { return status == 429 || status >= 500; }

void append_write(Buffer& out, const Write& write) {
  out.append(write.source.empty() ? R"({"delete":{"_index":)" : R"({"index":{"_index":)");
  append_json_string(out, write.name.index);
  out.append(R"(,"_id":)");
  append_json_string(out, write.name.id);
  // With equal versions allowed, a repeat takes effect as it is configured now.
  out.append(fmt::format(R"(,"version":{},"version_type":"external_gte"}}}})", write.version));
  if (!write.source.empty()) out.push_back('\n');
  out.append(write.source);
  out.push_back('\n');
}

std::optional<Version> version_held(const std::string& reason) {
  constexpr std::string_view kLead = "current version [";
  // The id comes first, and may hold any text.
  const std::size_t at = reason.rfind(kLead);
  Version version = 0;
  if (at == std::string::npos ||
      std::from_chars(reason.data() + at + kLead.size(), reason.data() + reason.size(), version).ec != std::errc()) {
    return std::nullopt;
  }
  return version;
}

// The first field that an error or its causes name, or a part of. The values that they quote come later.
const Field* field_named_in(const Json& error, const DocumentPlan& plan) {
  for (const Json* cause = &error; cause->is_object(); cause = &member(*cause, "caused_by")) {
    const std::string reason = text_of(*cause, "reason");
    const Field* first = nullptr;
    std::size_t first_at = std::string::npos;
    for (const Field& field : plan.fields()) {
      for (const char* const signs : {"[]", "[.", "\"\"", "\"."}) {
        const std::size_t at = reason.find(signs[0] + field.name + signs[1]);
        if (at >= first_at) continue;
        first = &field;
        first_at = at;
      }
    }
    if (first != nullptr) return first;
  }
  return nullptr;
}

// Nothing if the error is not about this document, and so would befall any other.
std::optional<std::string> rejection_for(const Json& error, const Write& write) {
  if (!write.plan) return std::nullopt;
  const std::string type = text_of(error, "type");
  const Field* const field = field_named_in(error, *write.plan);
  const std::string reasons = text_of(error, "reason") + text_of(member(error, "caused_by"), "reason");
  const bool has_too_many =
      reasons.find("Limit of ") != std::string::npos || reasons.find("exceeded the allowed limit") != std::string::npos;
  const bool is_about_document = type.ends_with("parsing_exception") || type == "strict_dynamic_mapping_exception" ||
                                 (type == "illegal_argument_exception" && (field != nullptr || has_too_many));
  if (!is_about_document) return std::nullopt;
  // The server's own words quote the value.
  if (field == nullptr) {
    return printable(fmt::format("the index {} can't take the row ({}){}", write.name.index, type,
                                 has_too_many ? ", as it is over a limit of index.mapping" : "; its log may say why"));
  }
  return printable(fmt::format(
      "the value of the column {} does not fit the mapping of the field {} in the index {} ({}); give the column "
      "another `mapping` in a new index, or `rename` or `drop` it",
      quoted_name(field->column), field->name, write.name.index, type));
}

class BulkSender {
 public:
  BulkSender(Client& client, std::span<const Write> writes, std::size_t request_bytes)
      : client_(client), writes_(writes), request_bytes_(request_bytes), waiting_(writes.size()) {
    std::iota(waiting_.begin(), waiting_.end(), 0);
  }

  BulkOutcome run() && {
    for (int fruitless = 0; !waiting_.empty() && outcome_.rejections.empty();) {
      const std::size_t before = waiting_.size();
      const std::optional<Reply> busy = send_some();
      if (!busy) continue;
      fruitless = waiting_.size() < before ? 0 : fruitless + 1;
      if (fruitless == kMostFruitlessTries) fail_for(*busy);
      client_.back_off(50ms * (1 << fruitless), *busy);
    }
    return std::move(outcome_);
  }

 private:
  // Returns how the server has put writes off, if it has.
  std::optional<Reply> send_some() {
    std::vector<std::size_t> sent;
    Buffer body;
    for (; !waiting_.empty() && body.size() < request_bytes_; waiting_.pop_front()) {
      append_write(body, writes_[sent.emplace_back(waiting_.front())]);
    }
    Reply reply = Client::reply_of(client_.exchange("POST", kResource, body.text(), "application/x-ndjson"));
    if (reply.is_ok()) return take_items(sent, member(reply.body, "items"));
    if (reply.status == 413 && sent.size() == 1) {
      outcome_.rejections.push_back(
          {sent.front(), fmt::format("its document has {} bytes, which is more than the server takes; raise "
                                     "http.max_content_length, or drop the large column in this pipe",
                                     body.size())});
      return std::nullopt;
    }
    if (reply.status != 413 && !is_busy(reply.status)) fail_for(reply);
    waiting_.insert(waiting_.begin(), sent.begin(), sent.end());
    // A server that is short of memory takes a smaller request.
    if (reply.status < 500) request_bytes_ = std::max<std::size_t>(std::min(request_bytes_, body.size()) / 2, 1);
    return reply.status == 413 ? std::nullopt : std::optional(std::move(reply));
  }

  std::optional<Reply> take_items(const std::vector<std::size_t>& sent, const Json& items) {
    if (!items.is_array() || items.size() != sent.size()) client_.fail_unreadable(kTask);
    std::optional<Reply> busy;
    for (std::size_t i = sent.size(); i-- > 0;) {
      const Write& write = writes_[sent[i]];
      const Json& item = member(items[i], write.source.empty() ? "delete" : "index");
      if (!member(item, "status").is_number_integer()) client_.fail_unreadable(kTask);
      const long status = member(item, "status");
      const Json& error = member(item, "error");
      if (error.is_null() && (status / 100 == 2 || text_of(item, "result") == "not_found")) continue;
      if (const auto held = status == 409 ? version_held(text_of(error, "reason")) : std::nullopt) {
        outcome_.conflicts.push_back({sent[i], *held});
      } else if (auto reason = status == 400 ? rejection_for(error, write) : std::nullopt) {
        outcome_.rejections.push_back({sent[i], std::move(*reason)});
      } else if (is_busy(status)) {
        waiting_.push_front(sent[i]);
        busy = Reply{status, item};
      } else {
        fail_for({status, item}, "write to the index " + write.name.index);
      }
    }
    return busy;
  }

  // Only reasons that are about the index or the account are sure to quote no row.
  [[noreturn]] void fail_for(Reply reply, std::string_view task = kTask) const {
    const std::string type = reply.error_type();
    if (type != "security_exception" && type != "cluster_block_exception" && !type.starts_with("index_")) {
      reply.body = {{"error", {{"type", type}}}};
    }
    client_.fail_for(task, reply);
  }

  static constexpr std::string_view kTask = "write documents";

  Client& client_;
  std::span<const Write> writes_;
  std::size_t request_bytes_;
  std::deque<std::size_t> waiting_;
  BulkOutcome outcome_;
};

}  // namespace

BulkOutcome send_bulk(Client& client, std::span<const Write> writes, std::size_t request_bytes) {
  return BulkSender(client, writes, request_bytes).run();
}

}  // namespace rowtap::search
