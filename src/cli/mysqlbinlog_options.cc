#include "cli/mysqlbinlog_options.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/words.h"
#include "cli/mysqlbinlog_time.h"
#include "cli/source_flags.h"

namespace rowtap::cli {
namespace {

using mysqlbinlog::kNoStop;
using mysqlbinlog::Options;

constexpr std::uint32_t kLargestId = std::numeric_limits<std::uint32_t>::max();

// MySQL's builds differ in the one that they are compiled with.
std::string usual_socket() {
  for (const char* path : {"/var/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock"}) {
    if (::access(path, F_OK) == 0) return path;
  }
  return "/tmp/mysql.sock";
}

Endpoint endpoint_of(const MysqlbinlogArguments& arguments) {
  enum Protocol { kTcp, kSocket };
  const auto protocol = arguments.choice("protocol", {"tcp", "socket"});
  std::string host = arguments.text("host").value_or("");
  if (host.empty()) host = "localhost";
  if (host == "localhost" && protocol != kTcp) {
    return {
        .host = host,
        .socket = arguments.text("socket").value_or(environment_variable("MYSQL_UNIX_PORT").value_or(usual_socket()))};
  }
  if (protocol == kSocket) fail(ErrorKind::kUsage, "--protocol=socket needs the host localhost");
  const auto port = static_cast<std::uint16_t>(arguments.number("port", 0, 65535).value_or(0));
  return {host, port != 0
                    ? port
                    : parse_number<std::uint16_t>(environment_variable("MYSQL_TCP_PORT").value_or("")).value_or(3306)};
}

ServerAddress address_from_flags(const MysqlbinlogArguments& arguments) {
  const passwd* login = ::getpwuid(::geteuid());
  ServerAddress address{.endpoints = {endpoint_of(arguments)},
                        .user = arguments.text("user").value_or(login != nullptr ? login->pw_name : ""),
                        .ssl_ca = arguments.text("ssl-ca").value_or(""),
                        .ssl_cert = arguments.text("ssl-cert").value_or(""),
                        .ssl_key = arguments.text("ssl-key").value_or("")};
  const auto mode = arguments.choice("ssl-mode", {"disabled", "preferred", "required", "verify-ca", "verify-identity"});
  if (!address.ssl_ca.empty()) address.ssl_mode = SslMode::kVerifyCa;
  if (mode) address.ssl_mode = static_cast<SslMode>(*mode);
  return address;
}

ServerAddress address_of(const MysqlbinlogArguments& arguments) {
  const std::optional<std::string> url = arguments.text("source");
  ServerAddress address = url ? ServerAddress::parse(*url) : address_from_flags(arguments);
  if (address.endpoints.size() > 1) fail(ErrorKind::kUsage, "a log's name holds on one server; give --source one host");
  const bool asks = arguments.has("password") && !arguments.text("password");
  if (!address.password) address.password = arguments.text("password");
  complete_password(address, asks);
  return address;
}

std::optional<std::uint64_t> time_of(const MysqlbinlogArguments& arguments, std::string_view flag) {
  if (!arguments.has(flag)) return std::nullopt;
  const std::optional<std::uint64_t> time = parse_mysqlbinlog_time(*arguments.text(flag));
  if (!time) fail(ErrorKind::kUsage, "--{} takes a local date and time, such as '2026-03-01 09:00:00'", flag);
  return time;
}

std::optional<GtidSet> gtids_of(const MysqlbinlogArguments& arguments, std::string_view flag) {
  if (!arguments.has(flag)) return std::nullopt;
  std::optional<GtidSet> gtids = GtidSet::parse(*arguments.text(flag));
  if (!gtids) fail(ErrorKind::kUsage, "--{} takes a GTID set, such as UUID:1-5:8, or on MariaDB 0-1-100", flag);
  return gtids;
}

mysqlbinlog::Renames renames_of(const MysqlbinlogArguments& arguments) {
  // The most that a table map's one byte of length can count.
  constexpr std::size_t kLongestName = 250;
  mysqlbinlog::Renames renames;
  for (const std::string& rule : arguments.all("rewrite-db")) {
    // Only spaces beside the arrow are no part of a name.
    const std::size_t arrow = std::min(rule.find("->"), rule.size());
    std::string from = rule.substr(0, arrow);
    from.erase(from.find_last_not_of(' ') + 1);
    const std::string to = rule.substr(std::min(rule.find_first_not_of(' ', arrow + 2), rule.size()));
    if (from.empty() || to.empty() || to.size() > kLongestName) {
      fail(ErrorKind::kUsage, "--rewrite-db takes two databases as 'old->new', in quotes for the shell");
    }
    renames.emplace(from, to);
  }
  return renames;
}

// To TableFilter, a name alone is a database's.
TableFilter tables_of(const MysqlbinlogArguments& arguments) {
  std::vector<std::string> patterns;
  for (const std::string& list : arguments.all("table")) {
    for (const std::string_view name : split_at(',', list)) {
      if (name.empty()) fail(ErrorKind::kUsage, "--table takes names such as orders or shop.orders");
      patterns.push_back((name.find('.') == std::string_view::npos ? "*." : "") + std::string(name));
    }
  }
  return {patterns, {}};
}

void read_selection(Options& options, const MysqlbinlogArguments& arguments, const Warnings& warnings) {
  options.start_position = arguments.number("start-position", kFirstEventOffset, kNoStop).value_or(kFirstEventOffset);
  options.stop_position = arguments.number("stop-position", kFirstEventOffset, kNoStop).value_or(kNoStop);
  options.start_time = time_of(arguments, "start-datetime").value_or(0);
  options.stop_time = time_of(arguments, "stop-datetime").value_or(kNoStop);
  options.offset = arguments.number("offset", 0, kNoStop).value_or(0);
  options.server_id = static_cast<std::uint32_t>(arguments.number("server-id", 0, kLargestId).value_or(0));
  options.database = arguments.text("database");
  if (arguments.has("table")) options.tables = tables_of(arguments);
  options.include_gtids = gtids_of(arguments, "include-gtids");
  options.exclude_gtids = gtids_of(arguments, "exclude-gtids");
  options.force_if_open = arguments.is_on("force-if-open", true);
  options.force_read = arguments.is_on("force-read");
  if (options.stop_time == 0) warnings.warn("--stop-datetime is outside the years 1970 to 3000, so nothing is printed");
}

void read_style(Options& options, const MysqlbinlogArguments& arguments) {
  using enum mysqlbinlog::Base64Output;
  options.base64_output = std::array{kAuto, kNever, kDecodeRows, kAuto}.at(
      arguments.choice("base64-output", {"auto", "never", "decode-rows", "unspec"}).value_or(0));
  options.schema_dump = arguments.text("schema").value_or("");
  options.column_names = arguments.is_on("column-names", arguments.has("schema"));
  options.verbosity = std::max<unsigned>(arguments.all("verbose").size(), options.column_names ? 1 : 0);
  options.renames = renames_of(arguments);
  options.charset = arguments.text("set-charset");
  options.short_form = arguments.is_on("short-form");
  options.skip_gtids = arguments.is_on("skip-gtids");
  options.disable_log_bin = arguments.is_on("disable-log-bin");
  options.idempotent = arguments.is_on("idempotent");
}

// Returns whether the logs are a server's.
bool read_remote(Options& options, const MysqlbinlogArguments& arguments) {
  enum Protocol { kByPosition, kByGtid, kLocal };
  const auto protocol =
      arguments.choice(arguments.has("read-from-remote-master") ? "read-from-remote-master" : "read-from-remote-source",
                       {"binlog-dump-non-gtids", "binlog-dump-gtids", "local"});
  options.dump_by_gtid = protocol == kByGtid;
  options.raw = arguments.is_on("raw");
  options.stop_never = arguments.is_on("stop-never");
  options.to_last_log = options.stop_never || arguments.is_on("to-last-log");
  options.connection_server_id = arguments.number("connection-server-id", 0, kLargestId);
  if (!options.connection_server_id && options.stop_never) {
    options.connection_server_id = arguments.number("stop-never-slave-server-id", 0, kLargestId);
  }
  return arguments.is_on("read-from-remote-server") || arguments.has("source") || protocol.value_or(kLocal) != kLocal;
}

void check_raw(const Options& options, const MysqlbinlogArguments& arguments, const Warnings& warnings) {
  if (options.include_gtids || options.tables || (options.exclude_gtids && !options.dump_by_gtid)) {
    fail(ErrorKind::kUsage,
         "--raw copies whole logs, so it takes neither --include-gtids nor --table, and --exclude-gtids only with "
         "--read-from-remote-source=BINLOG-DUMP-GTIDS");
  }
  for (const std::string_view flag : {"database", "start-datetime", "stop-datetime", "stop-position", "offset"}) {
    if (arguments.has(flag)) warnings.warn(fmt::format("--{} is ignored with --raw", flag));
  }
}

}  // namespace

Options mysqlbinlog_options(const MysqlbinlogArguments& arguments, const Warnings& warnings) {
  Options options{.logs = arguments.logs(),
                  .result_file = arguments.text("result-file").value_or(""),
                  .local_load = arguments.text("local-load").value_or("")};
  read_selection(options, arguments, warnings);
  read_style(options, arguments);
  const bool is_remote = read_remote(options, arguments);
  if (options.logs.empty()) fail(ErrorKind::kUsage, "no log is named; see mysqlbinlog --help");
  if (options.raw && !is_remote) fail(ErrorKind::kUsage, "--raw copies a server's logs; add -R");
  if (options.raw) check_raw(options, arguments, warnings);
  if (is_remote && options.start_position > kLargestId) {
    fail(ErrorKind::kUsage,
         "a server can't start a dump beyond 4 GiB; give a lower --start-position, or read the file");
  }
  for (const std::string& log : options.logs) {
    // A message about the log would repeat the URL's password.
    if (log.find("://") != std::string::npos) fail(ErrorKind::kUsage, "a server's URL goes after --source");
    std::error_code missing;
    if (!is_remote && std::filesystem::equivalent(log, options.result_file, missing)) {
      fail(ErrorKind::kUsage, "--result-file would overwrite the log {}; name another file", log);
    }
  }
  if (is_remote) options.server = address_of(arguments);
  return options;
}

}  // namespace rowtap::cli
