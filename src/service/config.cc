#include "service/config.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <limits>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/words.h"
#include "config/section.h"
#include "service/claims.h"
#include "sink/sinks.h"
#include "source/bound.h"

namespace rowtap {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::size_t kMostNameBytes = 100;
constexpr std::uint64_t kLeastRelayBytes = std::uint64_t{1} << 20;

std::string digest_of(const Pairs& parts) { return Section::from_flags(parts).digest(); }

bool is_made_of_letters_and(std::string_view punctuation, std::string_view text) {
  return std::ranges::all_of(option_spelling(text), [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || punctuation.find(letter) != kNowhere;
  });
}

// Names become file names, on file systems that may ignore case.
template <typename Config>
void check_name(const std::string& name, const Section& section, const std::vector<Config>& earlier) {
  if (name.empty() || name.size() > kMostNameBytes || name.front() == '.' || !is_made_of_letters_and("-.", name)) {
    section.fail({}, "a name holds 1 to 100 ASCII letters, digits, _, - and ., and doesn't begin with a dot");
  }
  const auto same_letter = [](unsigned char one, unsigned char other) {
    return std::tolower(one) == std::tolower(other);
  };
  for (const Config& other : earlier) {
    if (std::ranges::equal(name, other.name, same_letter)) {
      section.fail({}, fmt::format("the name differs from {} only in case; choose another", other.name));
    }
  }
}

std::string required_path(Section& section, std::string_view key) {
  auto path = section.path(key);
  if (!path) section.fail_missing(key);
  return std::move(*path);
}

void read_listen(Section& section, std::string_view key, AdminConfig& admin) {
  const auto given = section.scalar(key);
  if (!given) return;
  admin.is_default = false;
  if (option_spelling(*given) == "off") return admin.host.clear();
  const std::string_view text = *given;
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == kNowhere ? std::string_view() : text.substr(0, colon);
  const std::string_view port = colon == kNowhere ? text : text.substr(colon + 1);
  const bool bracketed = host.size() > 2 && host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), admin.port);
  if (error != std::errc{} || end != port.data() + port.size() ||
      !is_made_of_letters_and(bracketed ? ".-:%" : ".-", host)) {
    section.fail(key,
                 "must be HOST:PORT with an IPv6 address in brackets, a port alone for 127.0.0.1, or off; a port is at "
                 "most 65535");
  }
  if (!host.empty()) admin.host = host;
}

AdminConfig read_admin(Section& section) {
  AdminConfig admin;
  read_listen(section, "listen", admin);
  admin.token = section.text("token").value_or("");
  if (!std::ranges::all_of(admin.token, [](char letter) { return letter > ' ' && letter <= '~'; })) {
    section.fail("token", "must be ASCII without blanks or line breaks, since it is sent in an HTTP header");
  }
  return admin;
}

// Canal's clients split an address at its one colon.
void read_advertised(Section& section, canal::ServerConfig& config) {
  const std::optional<std::string> given = section.text("advertise");
  if (!given) return;
  const std::size_t colon = given->find(':');
  config.advertised_host = given->substr(0, colon);
  if (colon != kNowhere) config.advertised_port = parse_number<std::uint16_t>(given->substr(colon + 1)).value_or(0);
  if (config.advertised_host.empty() || !is_made_of_letters_and(".-", config.advertised_host) ||
      config.advertised_host == "0.0.0.0" || (colon != kNowhere && config.advertised_port == 0)) {
    section.fail("advertise", "must be HOST or HOST:PORT, with a name or an IPv4 address that clients can reach");
  }
}

canal::ServerConfig read_canal(Section& section) {
  canal::ServerConfig config;
  AdminConfig address{.host = config.host, .port = config.port};
  read_listen(section, "listen", address);
  config.host = address.host;
  config.port = address.port;
  read_advertised(section, config);
  canal::read_login_settings(section, config);
  return config;
}

bool asks_for_json(Section& section, std::string_view key) { return section.choice(key, {"text", "json"}) == "json"; }

LogConfig read_log(Section& section) {
  LogConfig config{.json = asks_for_json(section, "format")};
  const auto level = section.choice("level", {"info", "warning", "error"});
  if (level == "warning") config.level = LogLevel::kWarning;
  if (level == "error") config.level = LogLevel::kError;
  return config;
}

std::string read_from(Section& section) {
  std::string from = section.scalar("from").value_or("");
  try {
    parse_from(from);
  } catch (const Error& error) {
    constexpr std::string_view kFlag = "--from ";
    const std::string_view problem = error.what();
    section.fail("from", problem.starts_with(kFlag) ? problem.substr(kFlag.size()) : problem);
  }
  return from;
}

std::vector<std::string> checked_patterns(std::vector<std::string> patterns, const SettingOrigin& origin) {
  origin.blame([&] { return TableFilter(patterns, {}); });
  return patterns;
}

std::vector<std::string> read_patterns(Section& section, std::string_view key) {
  return checked_patterns(section.texts(key).value_or(std::vector<std::string>{}), section.origin(key));
}

RelayLimits read_relay_limits(Section& section) {
  RelayLimits limits;
  limits.keep_for = section.duration("relay_keep_for").value_or(limits.keep_for);
  limits.most_bytes = section.bytes("relay_max_size").value_or(limits.most_bytes);
  if (limits.most_bytes < kLeastRelayBytes) section.fail("relay_max_size", "must be at least 1MiB");
  limits.keep_bytes = std::min(section.bytes("relay_keep_size").value_or(limits.keep_bytes), limits.most_bytes);
  return limits;
}

SourceConfig read_source(const std::string& name, Section& section) {
  SourceConfig source{.name = name};
  const auto url = section.text("url");
  const std::string option_file = section.path("defaults_file").value_or("");
  if (!url && option_file.empty()) section.fail_missing("url");
  try {
    source.server = ServerAddress::parse(url.value_or(""), option_file);
  } catch (const Error& error) {
    const bool in_url = std::string_view(error.what()).starts_with("the source URL") || option_file.empty();
    section.fail(in_url ? "url" : "defaults_file", error.what());
  }
  source.from = read_from(section);
  source.schema_dump = section.path("schema").value_or("");
  source.server_id = static_cast<std::uint32_t>(
      section.integer("server_id", 1, std::numeric_limits<std::uint32_t>::max()).value_or(0));
  source.relay = read_relay_limits(section);
  source.digest = section.digest();
  return source;
}

// It takes in what the section does not show: the option file, and what the pipes ask for.
void complete_digest(SourceConfig& source) {
  const ServerAddress& server = source.server;
  Pairs parts{{"section", source.digest},
              {"login", server.user + '\0' + server.password.value_or("")},
              {"options", fmt::format("{} {} {} {} {} {}", source.with_sql, static_cast<int>(server.ssl_mode),
                                      server.ssl_ca, server.ssl_cert, server.ssl_key, server.timeout.count())}};
  for (const Endpoint& endpoint : server.endpoints) parts.emplace_back("endpoint", endpoint.to_string());
  source.digest = digest_of(parts);
}

void check_server_id(const SourceConfig& source, const Section& section, const std::vector<SourceConfig>& earlier) {
  const auto same_server = [](const Endpoint& one, const Endpoint& other) {
    return plain_host(one.host) == plain_host(other.host) && one.port == other.port && one.socket == other.socket;
  };
  const auto& endpoints = source.server.endpoints;
  for (const SourceConfig& other : earlier) {
    if (source.server_id != 0 && other.server_id == source.server_id &&
        std::ranges::find_first_of(endpoints, other.server.endpoints, same_server) != endpoints.end()) {
      section.fail("server_id", fmt::format("the source {} has this id on the same server, so each would evict the "
                                            "other; choose another, or leave it out",
                                            other.name));
    }
  }
}

SourceConfig& source_of(Section& pipe, std::vector<SourceConfig>& sources) {
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const SourceConfig& source : sources) names.push_back(source.name);
  const auto name = pipe.text("source");
  if (!name && sources.size() == 1) return sources.front();
  if (!name) {
    pipe.fail_missing("source",
                      fmt::format("with several sources, each pipe names its own: source = \"{}\"", names[0]));
  }
  const auto found = std::ranges::find(sources, *name, &SourceConfig::name);
  if (found == sources.end()) {
    pipe.fail("source", fmt::format("no [source.NAME] has this name; did you mean {}?", nearest_word(*name, names)));
  }
  return *found;
}

void read_snapshot_settings(Section& section, PipeConfig& pipe) {
  pipe.snapshot = section.flag("snapshot").value_or(false);
  pipe.recovers = section.choice("recover", {"stop", "snapshot"}) == "snapshot";
  pipe.snapshot_rate = static_cast<std::uint32_t>(section.integer("snapshot_rate", 0, 1'000'000'000).value_or(0));
  pipe.snapshot_chunk_rows =
      static_cast<std::uint32_t>(section.integer("snapshot_chunk_rows", 1, 100'000).value_or(pipe.snapshot_chunk_rows));
}

PipeConfig read_pipe(const std::string& name, Section& section, std::vector<SourceConfig>& sources) {
  SourceConfig& source = source_of(section, sources);
  PipeConfig pipe{.name = name,
                  .source = source.name,
                  .from = read_from(section),
                  .schema_dump = section.path("schema").value_or(""),
                  .include = read_patterns(section, "include"),
                  .exclude = read_patterns(section, "exclude")};
  if (section.choice("unknown_schema", {"stop", "positional"}) == "positional") {
    pipe.unknown_schema = UnknownSchema::kPositional;
  }
  if (section.choice("statements", {"stop", "emit"}) == "emit") pipe.statements = Statements::kEmit;
  pipe.with_sql = section.flag("with_sql").value_or(false);
  source.with_sql = source.with_sql || pipe.with_sql;
  pipe.dead_letter = section.path("dead_letter").value_or("");
  read_snapshot_settings(section, pipe);
  pipe.transform = read_transform(section);
  pipe.sink = read_sink(section);
  // A relative path means another file once the configuration has moved.
  pipe.digest = digest_of({{"section", section.digest()}, {"source", pipe.source}, {"target", pipe.sink->target()}});
  return pipe;
}

}  // namespace

ServiceConfig read_config(const std::string& path) {
  Section root = Section::from_file(path);
  ServiceConfig config;
  if (auto section = root.section("admin")) config.admin = read_admin(*section);
  if (auto section = root.section("canal")) config.canal = read_canal(*section);
  if (auto section = root.section("cluster")) config.cluster = cluster::read_cluster(*section);
  if (auto section = root.section("log")) config.log = read_log(*section);
  config.data_dir = required_path(root, "data_dir");

  for (auto& [name, section] : root.named_sections("source")) {
    check_name(name, section, config.sources);
    SourceConfig source = read_source(name, section);
    check_server_id(source, section, config.sources);
    config.sources.push_back(std::move(source));
  }
  if (config.sources.empty()) {
    root.fail_missing("source", R"(add [source.NAME], with url = "mysql://user:password@host:port" under it)");
  }

  Claims claims(config.data_dir);
  claims.add_config_file(root.resolve_path(std::filesystem::path(path).filename()));
  for (auto& [name, section] : root.named_sections("pipe")) {
    check_name(name, section, config.pipes);
    claims.add_pipe(config.pipes.emplace_back(read_pipe(name, section, config.sources)), section);
  }
  for (PipeConfig& pipe : config.pipes) {
    pipe.other_checkpoints = claims.checkpoints_beside(pipe);
    for (const std::string& key : pipe.other_checkpoints)
      pipe.digest = digest_of({{"own", pipe.digest}, {"beside", key}});
  }
  root.reject_unknown_keys();
  std::ranges::for_each(config.sources, complete_digest);
  return config;
}

std::string read_data_dir(const std::string& path) {
  Section root = Section::from_file(path);
  return required_path(root, "data_dir");
}

ServiceConfig config_for_one_pipe(const OnePipeFlags& flags) {
  Pairs given{{"sink", flags.sink},
              {"format", flags.format},
              {"data_dir", flags.data_dir},
              {"from", flags.from},
              {"admin_listen", flags.admin_listen},
              {"log_format", flags.log_format}};
  std::erase_if(given, [](const auto& flag) { return flag.second.empty(); });
  if (flags.sink.empty() || flags.data_dir.empty()) {
    fail(ErrorKind::kUsage, "{} is missing; without a configuration file, give --source, --sink and --data-dir",
         flags.sink.empty() ? "--sink" : "--data-dir");
  }
  Section section = Section::from_flags(given);
  ServiceConfig config{.data_dir = required_path(section, "data_dir"),
                       .log = {.json = asks_for_json(section, "log_format")},
                       .sources = {{.name = "default", .server = flags.source, .from = read_from(section)}}};
  read_listen(section, "admin_listen", config.admin);
  config.sources.front().digest = flags.from;
  complete_digest(config.sources.front());

  for (const std::string& pattern : flags.include) given.emplace_back("include", pattern);
  for (const std::string& pattern : flags.exclude) given.emplace_back("exclude", pattern);
  if (flags.snapshot) given.emplace_back("snapshot", "true");
  config.pipes.push_back({.name = "default",
                          .source = "default",
                          .include = checked_patterns(flags.include, {"--include"}),
                          .exclude = checked_patterns(flags.exclude, {"--exclude"}),
                          .sink = read_sink(section),
                          .snapshot = flags.snapshot});
  Claims(config.data_dir).add_pipe(config.pipes.front(), section);
  given.emplace_back("target", config.pipes.front().sink->target());
  config.pipes.front().digest = digest_of(given);
  return config;
}

}  // namespace rowtap
