#include "admin/routes.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "admin/metrics.h"
#include "admin/status_json.h"
#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

using Json = nlohmann::json;
using Verb = PipeCommand::Verb;

constexpr const char* kJsonType = "application/json";
constexpr std::string_view kPipesPath = "/api/pipes/";
// Shorter trouble, such as a server's restart, is not worth an alarm.
constexpr double kToleratedRetrySeconds = 30;

struct VerbName {
  Verb verb;
  std::string_view name;
};
constexpr std::array kVerbNames{VerbName{Verb::kPause, "pause"},   VerbName{Verb::kResume, "resume"},
                                VerbName{Verb::kRewind, "rewind"}, VerbName{Verb::kSkip, "skip"},
                                VerbName{Verb::kForget, "forget"}, VerbName{Verb::kSnapshot, "snapshot"}};

std::string line_of(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

HttpReply wrong_method(const std::string& allowed) {
  HttpReply reply = error_reply(405, "this route takes " + allowed);
  reply.headers["Allow"] = allowed;
  return reply;
}

// A line of /healthz; empty if all is well.
std::string trouble(std::string_view kind, const std::string& name, const Health& health) {
  const RunState state = health.state;
  if (state != RunState::kStarting && state != RunState::kStopped && (state != RunState::kPaused || kind != "source") &&
      (state != RunState::kRetrying || health.state_seconds < kToleratedRetrySeconds)) {
    return {};
  }
  return fmt::format("{} {} is {}{}{}\n", kind, name, to_string(state), health.problem.empty() ? "" : ": ",
                     printable(health.problem));
}

HttpReply health_reply(const ServiceStatus& status) {
  std::string lines = status.cluster ? trouble("node", status.cluster->node, status.cluster->health) : "";
  for (const SourceStatus& source : status.sources) lines += trouble("source", source.name, source.health);
  for (const PipeStatus& pipe : status.pipes) lines += trouble("pipe", pipe.name, pipe.health);
  return {lines.empty() ? 200 : 503, "text/plain; charset=utf-8", lines.empty() ? "ok\n" : lines};
}

template <typename T>
void take_parameter(Json& parameters, const char* name, std::string_view form, T& target) {
  if (!parameters.contains(name)) return;
  try {
    parameters[name].get_to(target);
  } catch (const Json::exception&) {
    fail(ErrorKind::kUsage, "{} must be {} in the JSON body", name, form);
  }
  parameters.erase(name);
}

// From the query and the body. A parameter that no verb reads is refused, as it would seem to have had an effect.
void read_parameters(const HttpRequest& request, PipeCommand& command) {
  Json parameters = without_blanks(request.body).empty() ? Json::object() : Json::parse(request.body, nullptr, false);
  if (!parameters.is_object()) fail(ErrorKind::kUsage, "the body must be empty or a JSON object");
  for (const auto& [name, value] : request.query) parameters[name] = value;
  if (command.verb == Verb::kRewind) {
    if (const Json& to = parameters["to"]; to.is_string()) command.to = to.get<std::string>();
    if (command.to.empty()) fail(ErrorKind::kUsage, R"(rewind needs {{"to": "POSITION_OR_TIME"}})");
    parameters.erase("to");
  }
  if (command.verb == Verb::kSnapshot) {
    take_parameter(parameters, "tables", "an array of patterns", command.tables);
    take_parameter(parameters, "where", "text", command.where);
    take_parameter(parameters, "clear", "true or false", command.clears);
    take_parameter(parameters, "cancel", "true or false", command.cancels);
  }
  if (!parameters.empty()) fail(ErrorKind::kUsage, "this command has no parameter {}", parameters.begin().key());
}

// `rest` is NAME/VERB.
HttpReply command_reply(ServiceControl& service, const HttpRequest& request, std::string_view rest) {
  const std::vector<std::string_view> parts = split_at('/', rest);
  const auto* known = std::ranges::find(kVerbNames, parts.back(), &VerbName::name);
  if (parts.size() != 2 || known == kVerbNames.end()) return error_reply(404, "there is no such command for a pipe");
  if (request.method != "POST") return wrong_method("POST");
  PipeCommand command{known->verb, std::string(parts.front())};
  read_parameters(request, command);
  return {200, kJsonType, line_of({{"result", service.command(command)}})};
}

HttpReply route(ServiceControl& service, const HttpRequest& request) {
  const std::string_view path = request.path;
  if (path.starts_with(kPipesPath)) return command_reply(service, request, path.substr(kPipesPath.size()));
  if (path != "/healthz" && path != "/api/status" && path != "/metrics") {
    return error_reply(404, "the routes are / (over TCP), /healthz, /api/status, /metrics and /api/pipes/NAME/COMMAND");
  }
  if (request.method != "GET" && request.method != "HEAD") return wrong_method("GET, HEAD");
  const ServiceStatus status = service.status();
  if (path == "/healthz") return health_reply(status);
  if (path == "/metrics") return {200, "text/plain; version=0.0.4; charset=utf-8", metrics_text(status)};
  return {200, kJsonType, status_json(status)};
}

Json field_of(const HttpReply& reply, const char* key, Json::value_t type) {
  Json body = Json::parse(reply.body, nullptr, false);
  if (body.is_object() && reply.status == 200 && body[key].type() == type) return std::move(body[key]);
  if (!body.is_object() || !body["error"].is_string()) {
    fail(ErrorKind::kConnection, "the answer (HTTP {}) is not from a rowtap service; check the address", reply.status);
  }
  const ErrorKind kind = reply.status == 400 ? ErrorKind::kUsage : ErrorKind::kServer;
  fail(kind, "{}{}", body["error"].get<std::string>(), reply.status == 401 ? "; set ROWTAP_ADMIN_TOKEN" : "");
}

}  // namespace

HttpReply answer(ServiceControl& service, const HttpRequest& request) {
  try {
    return route(service, request);
  } catch (const Error& error) {
    return error_reply(error.kind() == ErrorKind::kUsage ? 400 : 500, error.what());
  } catch (const std::exception& error) {
    return error_reply(500, error.what());
  }
}

HttpReply error_reply(int status, const std::string& message) {
  return {status, kJsonType, line_of({{"error", message}})};
}

HttpRequest status_request() { return {"GET", "/api/status"}; }

HttpRequest command_request(const PipeCommand& command) {
  constexpr std::string_view kNameLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.@";
  if (command.pipe.empty() || command.pipe.find_first_not_of(kNameLetters) != std::string::npos) {
    fail(ErrorKind::kUsage, "a pipe's name holds only letters, digits, _, - and .; rowtap status lists the pipes");
  }
  Json parameters = Json::object();
  if (command.verb == Verb::kRewind) parameters["to"] = command.to;
  if (command.verb == Verb::kSnapshot) {
    parameters = {
        {"tables", command.tables}, {"where", command.where}, {"clear", command.clears}, {"cancel", command.cancels}};
  }
  const std::string_view verb = std::ranges::find(kVerbNames, command.verb, &VerbName::verb)->name;
  return {
      .method = "POST", .path = fmt::format("{}{}/{}", kPipesPath, command.pipe, verb), .body = line_of(parameters)};
}

std::string status_from(const HttpReply& reply) {
  field_of(reply, "pipes", Json::value_t::array);
  return reply.body;
}

std::string result_from(const HttpReply& reply) {
  return field_of(reply, "result", Json::value_t::string).get<std::string>();
}

}  // namespace rowtap
