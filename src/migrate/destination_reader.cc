#include "migrate/destination_reader.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <limits>

#include "base/fail.h"
#include "base/url.h"
#include "base/words.h"
#include "canal/name_filter.h"
#include "migrate/druid_password.h"
#include "migrate/zookeeper_settings.h"
#include "state/pipe_record.h"

namespace rowtap {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEveryTable = R"(.*\..*)";
// Canal's user and password where none is set.
constexpr std::string_view kDefaultLogin = "retl";
constexpr std::int64_t kLargestInt = std::numeric_limits<std::int32_t>::max();

std::string key_of(std::string_view name) { return "canal.instance." + std::string(name); }

bool is_plain(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
}

std::string read_password(Settings& settings) {
  std::string password = settings.find(key_of("dbPassword")).value_or(std::string(kDefaultLogin));
  if (!settings.flag(key_of("enableDruid"))) return password;
  std::optional<std::string> revealed = reveal_druid_password(settings.text(key_of("pwdPublicKey")), password);
  if (!revealed) settings.fail(key_of("dbPassword"), "can't be decrypted with pwdPublicKey, though enableDruid is on");
  return std::move(*revealed);
}

std::optional<Endpoint> read_address(Settings& settings, const std::string& key) {
  std::string address = settings.text(key);
  if (address.empty()) return std::nullopt;
  const std::size_t colon = address.rfind(':');
  if (address.find(':') != colon && !address.starts_with('[')) address = '[' + address.insert(colon, "]");
  try {
    if (colon != std::string::npos && address.find_first_of(",/?@") == std::string::npos) {
      return ServerAddress::parse("mysql://user@" + address).endpoints.at(0);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its message is about URLs.
  }
  settings.fail(key, "must be HOST:PORT, with no quotes or comment");
}

void read_source(Settings& settings, const ImportOptions& options, Destination& destination) {
  const std::optional<Endpoint> master = read_address(settings, key_of("master.address"));
  if (!master) settings.fail(key_of("master.address"), "is not set; set it, or pass --skip " + destination.name);
  destination.hosts = {*master};
  if (const std::optional<Endpoint> standby = read_address(settings, key_of("standby.address"))) {
    const bool was_read_last = std::ranges::any_of(destination.clients, [&](const ImportedClient& client) {
      return client.stored && client.stored->cursor && client.stored->cursor->server == *standby;
    });
    destination.hosts.insert(was_read_last ? destination.hosts.begin() : destination.hosts.end(), *standby);
  }
  destination.login = percent_encoded(settings.text(key_of("dbUsername"), kDefaultLogin)) + ':' +
                      percent_encoded(read_password(settings));

  destination.url_options = options.url_options;
  // Without a demand for it, TLS is used where the server offers it.
  const std::string tls =
      settings.choice(key_of("master.sslMode"), {"DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"});
  if (tls == "disabled" || tls == "preferred" || options.url_options.find("ssl-mode=") != std::string::npos) return;
  if (tls == "verify-ca" && options.url_options.find("ssl-ca=") == std::string::npos) {
    settings.fail(key_of("master.sslMode"), "needs the authority as a PEM file; pass --url-options ssl-ca=FILE");
  }
  destination.url_options = "ssl-mode=" + tls + (options.url_options.empty() ? "" : "&") + options.url_options;
}

// Empty if it is good.
std::string problem_with_filter(const std::string& text) {
  try {
    std::vector<std::string_view> pieces = split_at(',', text);
    std::erase(pieces, std::string_view());
    if (canal::NameFilter(text).size() == pieces.size()) return {};
    return "Canal splits it at a comma inside brackets and rowtap does not, so other tables would pass; write it "
           "without that comma";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string read_patterns(Settings& settings, const std::string& key, std::string_view fallback) {
  std::string text = settings.text(key, fallback);
  if (const std::string problem = problem_with_filter(text); !problem.empty())
    settings.fail(key, "is refused: " + problem);
  return text;
}

void read_filters(Settings& settings, Destination& destination) {
  destination.filter = read_patterns(settings, key_of("filter.regex"), kEveryTable);
  destination.black_filter = read_patterns(settings, key_of("filter.black.regex"), {});
  destination.field_filters = parse_field_filters(settings.text(key_of("filter.field")),
                                                  settings.text(key_of("filter.black.field")), destination.notes);
  const bool drops_rows = settings.flag(key_of("filter.rows"));
  for (const std::string operation : {"insert", "update", "delete"}) {
    const std::string key = key_of("filter.dml." + operation);
    const bool is_set = settings.flag(key);
    const bool is_ignored = is_set && settings.choice(key_of("parser.parallel"), {"true", "false"}) == "false";
    if (is_ignored) settings.warn(key, "is left out, as Canal ignores it while parser.parallel is false");
    if ((is_set && !is_ignored) || drops_rows) destination.excluded_operations.push_back(operation);
  }
  if (settings.flag(key_of("filter.query.ddl"))) {
    destination.excluded_operations.insert(destination.excluded_operations.end(), {"truncate", "ddl"});
  }
}

void read_batches(Settings& settings, Destination& destination) {
  destination.counts_entries = settings.choice(key_of("memory.batch.mode"), {"MEMSIZE", "ITEMSIZE"}) == "itemsize";
  destination.batch_unit = settings.number(key_of("memory.buffer.memunit"), 1, kLargestInt);
  destination.ddl_isolation = settings.flag(key_of("get.ddl.isolation"));
  destination.transaction_entries = !settings.flag(key_of("filter.transaction.entry"));
}

std::string read_configured_start(Settings& settings, bool uses_gtids) {
  const std::string gtids = settings.text(key_of("master.gtid"));
  const std::string file = settings.text(key_of("master.journal.name"));
  const std::int64_t offset = settings.number(key_of("master.position"), 0, kLargestInt << 16).value_or(0);
  const std::int64_t millis = settings.number(key_of("master.timestamp"), 0, kLargestInt * 2000).value_or(0);
  if (uses_gtids && !gtids.empty()) {
    const std::optional<GtidSet> set = GtidSet::parse(gtids);
    if (!set) settings.fail(key_of("master.gtid"), "is not a GTID set");
    return gtids_text(*set);
  }
  if (!file.empty() && !LogName::parse(file)) {
    settings.fail(key_of("master.journal.name"), "must be like mysql-bin.000012, with no quotes or comment");
  }
  if (!file.empty() && offset > 0) return Position{file, static_cast<std::uint64_t>(offset)}.to_string();
  // Canal compares it with the whole seconds of events.
  if (millis > 0) return time_text(millis / 1000 * 1'000'000);
  return file.empty() ? "" : Position{file}.to_string();
}

fs::path meta_dir(Settings& settings, const ImportOptions& options) {
  const fs::path configured = settings.text("canal.file.data.dir", "../conf");
  return options.meta_dir.empty() ? canal_path(options.conf_dir, configured) : fs::path(options.meta_dir);
}

void add_clients(std::vector<StoredClient> clients, Destination& destination) {
  for (StoredClient& stored : clients) {
    const std::string name = subscriber_name(destination.name, stored.id);
    // Canal stores a subscription before it tries to compile it.
    if (const std::string problem = problem_with_filter(stored.subscription); !problem.empty()) {
      destination.notes.push_back(fmt::format("The subscription of {} is left out: {}.", name, problem));
      stored.subscription.clear();
    }
    destination.clients.push_back({std::move(stored), name});
  }
}

void read_meta_file(const fs::path& folder, Destination& destination) {
  const fs::path path = folder / destination.name / "meta.dat";
  if (!fs::is_directory(folder)) {
    destination.cursor_problem = fmt::format(
        "{}, where Canal keeps its cursors, is not there; name that folder with --meta-dir", folder.string());
    return;
  }
  const std::optional<std::string> json = read_canal_file(path);
  if (!json) {
    destination.notes.push_back(
        fmt::format("There is no {}, which is right only if no client has ever subscribed.", path.string()));
    return;
  }
  try {
    add_clients(parse_meta_file(*json, destination.name), destination);
  } catch (const Error& error) {
    destination.cursor_problem = fmt::format("{} can't be used: {}", path.string(), error.what());
  }
}

void read_nodes(ZooKeeperReader& zookeeper, const std::optional<zk::Address>& address, Destination& destination) {
  // Canal has a default, but a -D option is as likely.
  if (!address) {
    destination.cursor_problem =
        "its cursors are in ZooKeeper, but canal.zkServers is not set; name the servers with --zookeeper";
    return;
  }
  try {
    add_clients(zookeeper.clients(*address, destination.name), destination);
    if (!destination.clients.empty()) return;
    destination.notes.push_back(fmt::format(
        "ZooKeeper at {} has no client of it, which is right only if none is subscribed.", address->to_string()));
  } catch (const Error& error) {
    destination.cursor_problem = fmt::format("its cursors are in ZooKeeper, and can't be read: {}", error.what());
  }
}

// Canal's producer subscribes under the usual id, with no filter. Any other client is from an earlier time in TCP mode.
void keep_producer_alone(Destination& destination) {
  std::erase_if(destination.clients, [&](const ImportedClient& client) {
    const bool is_other = client.stored && client.stored->id != kUsualClientId;
    if (is_other) destination.notes.push_back(client.name + " is left out: Canal serves no client in its Kafka mode.");
    return is_other;
  });
  for (ImportedClient& client : destination.clients) {
    if (client.stored) client.stored->subscription.clear();
  }
}

// Where cursors are kept follows from the Spring file. A meta.dat beside another store is from an earlier time.
void read_clients(Settings& settings, Settings& server, ZooKeeperReader& zookeeper, const ImportOptions& options,
                  Destination& destination) {
  const std::string global = server.text(key_of("global.spring.xml"), "file-instance.xml");
  const std::string spring = server.text(key_of(destination.name + ".spring.xml"), global);
  const std::string store = spring.substr(spring.find_last_of("/:") + 1);
  if (store == "group-instance.xml" ||
      server.choice(key_of(destination.name + ".mode"), {"spring", "manager"}) != "spring") {
    fail(ErrorKind::kUnsupported,
         "{0} merges several servers or is run by Canal Admin, which is not supported; leave it out with --skip {0}",
         destination.name);
  }
  const fs::path folder = meta_dir(settings, options);
  if (store == "memory-instance.xml") {
    destination.notes.emplace_back("Canal kept its cursors in memory, so it starts as Canal would after a restart.");
  } else if (store == "default-instance.xml") {
    read_nodes(zookeeper, read_zookeeper_address(settings, options), destination);
  } else if (store == "file-instance.xml" || !options.meta_dir.empty()) {
    read_meta_file(folder, destination);
  } else {
    destination.cursor_problem =
        fmt::format("it is not known where {} keeps cursors; if in meta.dat, name the folder with --meta-dir", store);
  }
  if (destination.kafka) keep_producer_alone(destination);
  if (destination.clients.empty()) destination.clients.push_back({.name = destination.name});
  if (destination.clients.size() > 1) {
    destination.notes.emplace_back(
        "In Canal its client ids shared one stream, and each got a part. Now each gets all that follows its start.");
  }
}

}  // namespace

Destination read_destination(const std::string& name, Settings& settings, Settings& server, ZooKeeperReader& zookeeper,
                             const ImportOptions& options, bool is_for_kafka) {
  if (name.starts_with('.') || !std::ranges::all_of(name, is_plain)) {
    fail(ErrorKind::kUsage,
         "the destination '{}' can't be a pipe, whose name holds only ASCII letters, digits, _, - and ., with no dot "
         "first; rename it, or leave it out with --skip",
         name);
  }
  Destination destination{.name = name, .uses_gtids = settings.flag(key_of("gtidon"))};
  destination.configured_start = read_configured_start(settings, destination.uses_gtids);
  if (is_for_kafka) destination.kafka = read_kafka_routes(settings, name);
  read_clients(settings, server, zookeeper, options, destination);
  read_source(settings, options, destination);
  read_filters(settings, destination);
  if (!is_for_kafka) read_batches(settings, destination);
  return destination;
}

void widen_filter(Destination& destination) {
  const std::string configured = destination.filter;
  for (const ImportedClient& client : destination.clients) {
    const std::string wanted = client.stored ? client.stored->subscription : "";
    const bool is_there = (',' + destination.filter + ',').find(',' + wanted + ',') != std::string::npos;
    if (wanted.empty() || is_there || destination.filter == kEveryTable) continue;
    destination.filter += ',' + wanted;
  }
  const auto is_unknown = [](const ImportedClient& client) { return !client.stored; };
  if (!destination.kafka && destination.filter != kEveryTable && std::ranges::any_of(destination.clients, is_unknown)) {
    destination.notes.emplace_back(
        "No subscription was found. In Canal one replaces filter.regex, but here it can only narrow `filter`, so add "
        "to that all which your clients subscribe to.");
  }
  if (destination.filter == configured) return;
  destination.notes.emplace_back(
      "`filter` is filter.regex and the clients' subscriptions together, as in Canal a subscription replaces the "
      "filter and here it can only narrow it.");
}

}  // namespace rowtap
