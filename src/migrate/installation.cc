#include "migrate/installation.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "base/fail.h"
#include "base/words.h"
#include "migrate/destination_reader.h"
#include "migrate/zookeeper_settings.h"

namespace rowtap {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kNowhere = std::string_view::npos;

std::optional<PropertyFile> read_properties(const fs::path& conf_dir, const std::string& name) {
  const std::optional<std::string> bytes = read_canal_file(conf_dir / name);
  if (!bytes) return std::nullopt;
  return PropertyFile{name, parse_properties(*bytes, name)};
}

bool is_in_kafka_mode(Settings& settings) {
  const std::string key = "canal.serverMode";
  const std::string mode = settings.choice(key, {"tcp", "kafka", "rocketMQ", "rabbitMQ", "pulsarMQ"});
  if (mode == "tcp" || mode == "kafka") return mode == "kafka";
  settings.warn(key, fmt::format("is {}, which is not carried over: NOTHING WILL BE SENT to the topics. The "
                                 "destinations keep their changes for TCP clients, or for another `sink`",
                                 mode));
  settings.leave(key);
  return false;
}

void require_settings_in_files(Settings& settings) {
  if (!settings.text("canal.admin.manager").empty() ||
      settings.choice("canal.instance.global.mode", {"spring", "manager"}) != "spring") {
    fail(ErrorKind::kUnsupported,
         "this Canal takes its settings from Canal Admin, so these files are not the ones in force. Save those of the "
         "admin as canal.properties and NAME/instance.properties, without canal.admin.manager and with "
         "canal.instance.global.mode = spring, and import that folder");
  }
}

void read_listener(Settings& settings, const ImportOptions& options, Installation& canal) {
  std::string host = settings.text("canal.ip", "0.0.0.0");
  canal.user = settings.text("canal.user");
  canal.password_hash = settings.text("canal.passwd");
  const auto is_hex = [](unsigned char letter) { return std::isxdigit(letter) != 0; };
  if (!canal.password_hash.empty() &&
      (canal.password_hash.size() != 40 || !std::ranges::all_of(canal.password_hash, is_hex))) {
    settings.fail("canal.passwd", "must be 40 hex digits, the SHA-1 of the password's SHA-1");
  }
  if (canal.password_hash.empty() && !host.starts_with("127.") && host != "::1" && host != "localhost") {
    canal.allows_no_password = options.allows_no_password;
    if (!canal.allows_no_password) {
      canal.warnings.push_back(fmt::format(
          "Canal serves anybody on {} without a password, but rowtap will listen on 127.0.0.1 only, so clients on "
          "other "
          "machines can't connect until you set `listen` and either `password` or `allow_no_password` in [canal]",
          host));
      host = "127.0.0.1";
    }
  }
  if (host.find(':') != kNowhere && !host.starts_with('[')) host = '[' + host + ']';
  canal.listen = fmt::format("{}:{}", host, settings.number("canal.port", 1, 65535).value_or(11111));
  if (canal.zookeeper) canal.advertised_host = read_advertised_host(settings);
}

// PREFIX{FIRST-LAST}
std::set<std::string> numbered_destinations(Settings& settings, const std::string& key) {
  constexpr unsigned kMostDestinations = 10'000;
  const std::string expression = settings.text(key);
  const std::size_t brace = expression.find('{');
  const std::size_t dash = expression.find('-', brace);
  const auto read_number = [&](std::size_t behind, unsigned& number) {
    return std::from_chars(expression.data() + behind + 1, expression.data() + expression.size(), number).ec ==
           std::errc();
  };
  unsigned first = 0;
  unsigned last = 0;
  if (dash == kNowhere || !read_number(brace, first) || !read_number(dash, last) || last - first > kMostDestinations) {
    settings.fail(key, "must be like shop{1-8}");
  }
  std::set<std::string> names;
  for (unsigned i = 0; i <= last - first; ++i) names.insert(expression.substr(0, brace) + std::to_string(first + i));
  return names;
}

std::set<std::string> destination_names(Settings& settings, const fs::path& conf_dir, Installation& canal) {
  std::set<std::string> names;
  const std::string list = settings.text("canal.destinations");
  if (const std::string key = "canal.destinations.expr"; !settings.text(key).empty()) {
    names = numbered_destinations(settings, key);
  } else {
    for (const std::string_view name : split_at(',', list)) names.insert(trimmed(name));
    names.erase("");
  }
  const bool scans = settings.flag("canal.auto.scan");
  for (const fs::directory_entry& entry : fs::directory_iterator(conf_dir)) {
    const std::string name = entry.path().filename();
    if (option_spelling(name) == "spring" || names.contains(name) || !entry.is_directory()) continue;
    if (!fs::exists(entry.path() / "instance.properties")) continue;
    if (scans) {
      names.insert(name);
    } else {
      canal.warnings.push_back(name + " is left out: it is not in canal.destinations, and canal.auto.scan is off");
    }
  }
  return names;
}

// A flag that names nobody would otherwise leave a client where it should not be.
void check_named_clients(const ImportOptions& options, const std::set<std::string>& known) {
  const auto check = [&](std::string_view flag, const std::string& name) {
    if (known.contains(name)) return;
    std::string names;
    for (const std::string& other : known) names += (names.empty() ? "" : ", ") + other;
    fail(ErrorKind::kUsage, "{} names {}, but there are only {}", flag, name, names);
  };
  for (const auto& [name, start] : options.starts) check("--from", name);
  for (const std::string& name : options.never_acked) check("--never-acked", name);
  for (const std::string& name : options.skipped) check("--skip", name);
}

std::string find_sign_of_life(ZooKeeperReader& zookeeper, Installation& canal, const std::string& destination) {
  if (!canal.zookeeper) return {};
  try {
    return zookeeper.sign_of_life(*canal.zookeeper, destination);
  } catch (const Error& error) {
    std::string warning = fmt::format("it is not known whether Canal has stopped: {}", error.what());
    if (std::ranges::count(canal.warnings, warning) == 0) canal.warnings.push_back(std::move(warning));
    return {};
  }
}

void add_left_settings(Installation& canal, const PropertyFile& file) {
  std::ranges::move(left_settings(file, canal.kafka.has_value()), std::back_inserter(canal.left));
}

void add_destination(Installation& canal, Destination destination, const ImportOptions& options) {
  std::erase_if(destination.clients, [&](const ImportedClient& client) {
    const bool is_skipped = std::ranges::count(options.skipped, client.name) > 0;
    if (is_skipped) canal.warnings.push_back(client.name + " is left out by --skip");
    return is_skipped;
  });
  if (destination.clients.empty()) return;
  widen_filter(destination);
  canal.destinations.push_back(std::move(destination));
}

}  // namespace

std::string Destination::url() const {
  std::string list;
  for (const Endpoint& host : hosts) list += (list.empty() ? "" : ",") + host.to_string();
  return fmt::format("mysql://{}@{}{}{}", login, list, url_options.empty() ? "" : "?", url_options);
}

Installation read_installation(const ImportOptions& options) {
  const fs::path conf_dir = options.conf_dir;
  std::optional<PropertyFile> server_file = read_properties(conf_dir, "canal.properties");
  if (!server_file) fail(ErrorKind::kUsage, "{} has no canal.properties; name Canal's conf folder", options.conf_dir);
  Installation canal{.time_zone = options.time_zone};
  Settings server({&*server_file}, {}, canal.warnings);
  require_settings_in_files(server);
  canal.zookeeper = read_zookeeper_address(server, options);
  if (is_in_kafka_mode(server)) {
    canal.kafka = read_kafka_producer(server, conf_dir);
  } else {
    read_listener(server, options, canal);
  }
  if (canal.time_zone.empty()) {
    canal.time_zone = "local";
    canal.warnings.emplace_back(
        "TIMESTAMP values will be in the zone of the machine that runs rowtap; if Canal's JVM had another, correct "
        "`time_zone`");
  }

  ZooKeeperReader zookeeper(options);
  std::set<std::string> known;
  for (const std::string& name : destination_names(server, conf_dir, canal)) {
    known.insert(name);
    if (std::ranges::count(options.skipped, name) > 0) {
      canal.warnings.push_back(name + " is left out by --skip");
      continue;
    }
    const std::string file_name = name + "/instance.properties";
    const std::optional<PropertyFile> own_file = read_properties(conf_dir, file_name);
    PropertyFile file = own_file.value_or(PropertyFile{file_name});
    Settings settings({&file, &*server_file}, name, canal.warnings);
    if (!own_file && !fs::exists(conf_dir / name) && settings.text("canal.instance.master.address").empty()) {
      canal.warnings.push_back(fmt::format("{} is left out: it is listed, but there is no {}", name, file_name));
      continue;
    }
    // First, as the cursors are final only if no server was up before they were read.
    std::string sign_of_life = find_sign_of_life(zookeeper, canal, name);
    Destination destination = read_destination(name, settings, server, zookeeper, options, canal.kafka.has_value());
    destination.sign_of_life = std::move(sign_of_life);
    for (const ImportedClient& client : destination.clients) known.insert(client.name);
    add_destination(canal, std::move(destination), options);
    add_left_settings(canal, file);
  }
  add_left_settings(canal, *server_file);
  check_named_clients(options, known);
  if (canal.destinations.empty()) {
    fail(ErrorKind::kUsage, "{} has no destination to import; see canal.destinations and canal.auto.scan there",
         options.conf_dir);
  }
  return canal;
}

}  // namespace rowtap
