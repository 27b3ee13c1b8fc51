#include "migrate/starts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "canal/table_choice.h"
#include "migrate/altered_tables.h"
#include "migrate/cursor_start.h"

namespace rowtap {
namespace {

using Problems = std::vector<std::string>;

bool lies_before(const ClientStart& one, const ClientStart& other) {
  if (one.place && other.place) return other.place->has_reached(*one.place);
  const Bound ours = parse_from(one.text);
  const Bound theirs = parse_from(other.text);
  if (std::holds_alternative<AtTime>(ours) && std::holds_alternative<AtTime>(theirs)) {
    return std::get<AtTime>(ours).micros < std::get<AtTime>(theirs).micros;
  }
  return std::holds_alternative<AtHead>(theirs);
}

bool has_cursor(const ImportedClient& client) { return client.stored && client.stored->cursor; }

// Null if --from does not name it.
const std::string* given_start(const ImportOptions& options, const ImportedClient& client,
                               const std::string& destination) {
  auto given = options.starts.find(client.name);
  if (given == options.starts.end()) given = options.starts.find(destination);
  return given == options.starts.end() ? nullptr : &given->second;
}

// The starts of the destinations that share a source.
class StartFinder {
 public:
  StartFinder(const std::string& url, const ImportOptions& options) : options_(&options) {
    if (!options.is_offline) log_.emplace(ServerAddress::parse(url));
  }

  Problems find(Destination& destination) {
    Problems problems;
    std::vector<const ClientStart*> known;
    const auto for_clients = [&](const auto& find_start) {
      for (ImportedClient& client : destination.clients) {
        try {
          if (!client.start) client.start = find_start(client);
        } catch (const Error& error) {
          problems.push_back(fmt::format("{}: {}", client.name, error.what()));
        }
      }
    };
    for_clients([&](const ImportedClient& client) { return own_start(destination, client); });
    if (!problems.empty()) return problems;
    for (const ImportedClient& client : destination.clients) {
      if (client.start) known.push_back(&*client.start);
    }
    for_clients([&](const ImportedClient& client) { return start_without_cursor(destination, client, known); });
    if (!problems.empty() || !log_) return problems;
    for (ImportedClient& client : destination.clients) {
      if (client.start) warn_of_altered_tables(destination, *client.start);
    }
    fit_field_filters(destination.field_filters, log_->connect().connection(), destination.notes);
    return problems;
  }

 private:
  ClientStart start_at(const std::string& from, std::string remark) {
    if (!log_) return {.text = from, .remarks = {std::move(remark)}};
    // So that all which start at `now` do so at one place.
    if (!places_.contains(from)) places_[from] = log_->place_of(parse_from(from));
    return start_at_place(places_[from], std::move(remark));
  }

  std::optional<ClientStart> own_start(const Destination& destination, const ImportedClient& client) {
    if (const std::string* given = given_start(*options_, client, destination.name)) {
      return start_at(*given, "This is from --from, so only you can tell whether changes repeat or are missed.");
    }
    if (!has_cursor(client)) return std::nullopt;
    const CanalCursor& cursor = *client.stored->cursor;
    if (!log_) {
      return start_at(safe_time_before(cursor),
                      "No server was asked, so this is a minute before the cursor's time, and changes MAY REPEAT.");
    }
    const auto names_it = [&](const std::string& name) { return name == destination.name || name == client.name; };
    return start_at_cursor(*log_, {.client = client.name,
                                   .cursor = &cursor,
                                   .uses_gtids = destination.uses_gtids,
                                   .has_never_acked = std::ranges::any_of(options_->never_acked, names_it)});
  }

  ClientStart start_without_cursor(const Destination& destination, const ImportedClient& client,
                                   const std::vector<const ClientStart*>& others) {
    if (!others.empty()) {
      const ClientStart& earliest = earliest_of(others);
      return {
          earliest.text, earliest.place, {"It has no cursor, so it starts with the client that is furthest behind."}};
    }
    if (!destination.configured_start.empty()) {
      return start_at(destination.configured_start,
                      "It has no cursor, so this is the position in the canal.instance.master settings.");
    }
    // Canal itself would go on at the server's head, and lose what it had in memory.
    if (client.stored) {
      fail(ErrorKind::kPosition,
           "it has subscribed but has no cursor, and no position is configured, so nothing tells what it has yet to "
           "get. Give the time when Canal was last started with --from {0}=TIME, or pass over all that has committed "
           "with --from {0}=now",
           client.name);
    }
    ClientStart start = start_at("now", "It has no cursor and no configured position, so this is the server's head.");
    start.is_head_by_default = true;
    return start;
  }

  void warn_of_altered_tables(const Destination& destination, ClientStart& start) {
    if (!log_ || !start.place) return;
    if (!altered_.contains(start.text)) altered_[start.text] = tables_altered_since(*log_, *start.place);
    const canal::TableChoice wanted{canal::NameFilter(destination.filter), canal::NameFilter(destination.black_filter)};
    std::vector<std::string> names;
    for (const ObjectName& name : altered_[start.text]) {
      if (wanted.allows(name.database, name.table)) names.push_back(name.database + '.' + name.table);
    }
    if (names.empty()) return;
    start.remarks.push_back(fmt::format(
        "It WILL STOP at rows whose table was altered later: {}. Let Canal's client pass that DDL and import again, or "
        "before the first run set the source's `schema` to a dump from the time of its `from`.",
        fmt::join(names, ", ")));
  }

  const ImportOptions* options_;
  // Nothing with --offline.
  std::optional<LogSearch> log_;
  // Both by `from`.
  std::map<std::string, Place> places_;
  std::map<std::string, std::vector<ObjectName>> altered_;
};

class Finders {
 public:
  explicit Finders(const ImportOptions& options) noexcept : options_(&options) {}

  Problems find(Destination& destination) {
    Destination on_standby = destination;
    Problems problems = find_on_first_host(destination);
    // Only a cursor can be recognised on either host.
    const auto goes_by_cursor = [&](const ImportedClient& client) {
      return has_cursor(client) && given_start(*options_, client, destination.name) == nullptr;
    };
    if (problems.empty() || destination.hosts.size() == 1 ||
        !std::ranges::all_of(destination.clients, goes_by_cursor)) {
      return problems;
    }
    std::ranges::reverse(on_standby.hosts);
    if (!find_on_first_host(on_standby).empty()) return problems;
    destination = std::move(on_standby);
    return {};
  }

 private:
  Problems find_on_first_host(Destination& destination) {
    const std::string url = destination.url();
    try {
      return by_url_.try_emplace(url, url, *options_).first->second.find(destination);
    } catch (const Error& error) {
      return {
          fmt::format("{0}: {1}. Only the binlog shows its exact start, so import once that can be read; or pass "
                      "--offline, which repeats some changes; or leave it out with --skip {0}",
                      destination.name, error.what())};
    }
  }

  const ImportOptions* options_;
  std::map<std::string, StartFinder> by_url_;
};

}  // namespace

const ClientStart& earliest_of(const std::vector<const ClientStart*>& starts) {
  const ClientStart* earliest = starts.front();
  for (const ClientStart* start : starts) {
    if (lies_before(*start, *earliest)) earliest = start;
  }
  return *earliest;
}

std::vector<std::string> find_starts(Installation& canal, const ImportOptions& options) {
  Problems problems;
  Finders finders(options);
  std::map<std::string, std::string> sources_by_url;
  for (Destination& destination : canal.destinations) {
    const std::string& name = destination.name;
    if (!destination.sign_of_life.empty()) {
      (options.is_dry_run ? canal.warnings : problems)
          .push_back(fmt::format(
              "{}: a server is still up for it, so its cursors may move: ZooKeeper has {}. Stop all of Canal's servers "
              "before the import, standbys first; the node of one that was killed goes within 90 seconds",
              name, destination.sign_of_life));
    }
    if (!destination.cursor_problem.empty() && !options.starts.contains(name)) {
      problems.push_back(
          fmt::format("{0}: {1}. Give its start with --from {0}=FILE:OFFSET, or leave it out with --skip {0}", name,
                      destination.cursor_problem));
      continue;
    }
    std::ranges::move(finders.find(destination), std::back_inserter(problems));
    destination.source = sources_by_url.try_emplace(destination.url(), name).first->second;
    const std::optional<ClientStart>& start = destination.clients.front().start;
    if (start && start->is_head_by_default) {
      canal.warnings.push_back(fmt::format(
          "{0} has no cursor, so it gets no change from before {1}; if a client of it needs some, pass --from {0}=TIME",
          name, options.is_offline ? "rowtap's first run" : "this import"));
    }
  }
  return problems;
}

}  // namespace rowtap
