#include "sink/search/mappings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/url.h"
#include "base/words.h"
#include "pipe/sink.h"
#include "sink/search/client.h"

namespace rowtap::search {
namespace {

// Servers show a mapping without the options that have their defaults, and without the type `object`.
bool lacks_options(const Json& held, const Json& wanted) {
  const auto options = wanted.items();
  return std::any_of(options.begin(), options.end(), [&](const auto& option) {
    const Json& value = member(held, option.key().c_str());
    if (option.value().is_object()) return lacks_options(value, option.value());
    return value != option.value() && !(value.is_null() && (option.value() == "object" || option.value() == true));
  });
}

// Of the options that a column gets unasked, only a decimal's exact copy changes what is found.
bool lacks_options(const Json& held, const Field& field) {
  const Json wanted = Json::parse(field.mapping);
  if (field.is_configured) return lacks_options(held, wanted);
  return !member(member(wanted, "fields"), "exact").is_null() && member(member(held, "fields"), "exact").is_null();
}

class Mapper {
 public:
  Mapper(Client& client, const std::string& index, const DocumentPlan& plan)
      : client_(client), index_(index), plan_(plan), resource_(fmt::format("/{}/_mapping", percent_encoded(index))) {}

  // Returns a list of the fields that have another mapping than they would get, for a message.
  std::string extend() {
    const Json answer = client_.require(task(), "GET", resource_);
    if (answer.size() != 1) client_.fail_unreadable(task());
    const Json& held = member(member(answer.front(), "mappings"), "properties");
    std::vector<const Field*> missing;
    Json additions;
    std::string others;
    for (const Field& field : plan_.fields()) {
      const Json& mapping = member(held, field.name.c_str());
      if (mapping.is_null()) {
        missing.push_back(&field);
        additions[field.name] = Json::parse(field.mapping);
        continue;
      }
      const std::string type = mapping.contains("type") ? text_of(mapping, "type") : "object";
      if (type == field.type && lacks_options(mapping, field)) {
        others += fmt::format("{}{} with other options than {}", others.empty() ? "" : "; ", quoted_name(field.column),
                              field.mapping);
      }
      if (type == field.type || (type == "keyword" && !field.fallback.empty())) continue;
      if (field.is_configured) refuse(field, fmt::format("its field is of the type {}, which can't be changed", type));
      others +=
          fmt::format("{}{} as {}, not {}", others.empty() ? "" : "; ", quoted_name(field.column), type, field.type);
    }
    // One by one, they show which is at fault.
    if (!missing.empty() && !put(additions).is_ok()) {
      for (const Field* field : missing) add(*field);
    }
    return others;
  }

 private:
  [[nodiscard]] std::string task() const { return "extend the mapping of " + index_; }

  // Returns a success, or an objection to the fields.
  Reply put(const Json& properties) {
    Reply reply = client_.call("PUT", resource_, {{"properties", properties}});
    if (!reply.is_ok() && (reply.status != 400 || reply.error_type().empty())) client_.fail_for(task(), reply);
    return reply;
  }

  void add(const Field& field) {
    Reply reply = put({{field.name, Json::parse(field.mapping)}});
    const auto reason = [&] { return text_of(member(reply.body, "error"), "reason"); };
    const bool lacks_type = reason().find("No handler for type") != std::string::npos ||
                            reason().find("The mapper type") != std::string::npos;
    if (lacks_type && !field.fallback.empty()) reply = put({{field.name, Json::parse(field.fallback)}});
    if (!reply.is_ok()) refuse(field, reason());
  }

  // Every row of the table would follow this one to the dead letters.
  [[noreturn]] void refuse(const Field& field, const std::string& cause) const {
    throw Refusal{.reason = printable(fmt::format(
                      "the column {} can't be mapped as {} in the index {}: {}; change the rule's `mapping` or `index`",
                      quoted_name(field.column), field.type, index_, cause)),
                  .always_stops = true};
  }

  Client& client_;
  const std::string& index_;
  const DocumentPlan& plan_;
  std::string resource_;
};

}  // namespace

void extend_mapping(Client& client, const std::string& index, const DocumentPlan& plan,
                    const std::function<void(const std::string&)>& on_warning) {
  if (const std::string others = Mapper(client, index, plan).extend(); !others.empty()) {
    on_warning(
        printable(fmt::format("the index {} keeps the types that it has for columns of {}.{}: {}. If those are meant, "
                              "name them in the rule's `mapping`; else fill a new index",
                              index, plan.database(), plan.table(), others)));
  }
}

}  // namespace rowtap::search
