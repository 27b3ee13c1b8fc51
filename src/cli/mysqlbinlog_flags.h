#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rowtap::cli {

struct MysqlbinlogFlag {
  enum class Takes : std::uint8_t { kNothing, kOnOrOff, kValue, kOptionalValue };

  std::string_view name;
  char letter = 0;
  Takes takes = Takes::kValue;
  // Empty for a flag of MySQL's program that is refused.
  std::string_view help;
};

// clang-format off
inline constexpr auto kMysqlbinlogFlags = [] {
  using enum MysqlbinlogFlag::Takes;
  return std::to_array<MysqlbinlogFlag>({
      {"verbose", 'v', kNothing, "Show rows as commented SQL; twice, with their types"},
      {"column-names", 0, kOnOrOff, "As -v, with names in place of @1, @2"},
      {"schema", 0, kValue, "A dump that gives those names"},
      {"base64-output", 0, kValue, "auto, decode-rows (no BINLOG statements) or never"},
      {"short-form", 's', kOnOrOff, "Statements alone: no comments and no rows"},
      {"result-file", 'r', kValue, "Write to this file; with --raw, a prefix for the files"},
      {"start-position", 'j', kValue, "Start at this offset of the first log"},
      {"stop-position", 0, kValue, "Stop at this offset of the last log"},
      {"start-datetime", 0, kValue, "Start at the first event from this local time on"},
      {"stop-datetime", 0, kValue, "Stop at the first event from this local time on"},
      {"offset", 'o', kValue, "Skip this many events"},
      {"database", 'd', kValue, "Only this database"},
      {"table", 'T', kValue, "Only these tables: table or db.table, with * for any text"},
      {"server-id", 0, kValue, "Only events from this server"},
      {"include-gtids", 0, kValue, "Only these transactions"},
      {"exclude-gtids", 0, kValue, "All but these transactions"},
      {"skip-gtids", 0, kOnOrOff, "Let the server that runs the script give new GTIDs"},
      {"rewrite-db", 0, kValue, "'old->new': replay in another database"},
      {"disable-log-bin", 'D', kOnOrOff, "Keep the replay out of the binlog"},
      {"idempotent", 'i', kOnOrOff, "Let the replay pass over duplicate and missing rows"},
      {"set-charset", 0, kValue, "Begin with SET NAMES"},
      {"local-load", 'l', kValue, "The directory for the files of LOAD DATA"},
      {"force-if-open", 'F', kOnOrOff, "Read a file that is in use (on unless --skip-force-if-open)"},
      {"force-read", 'f', kOnOrOff, "Pass over events of unknown types"},
      {"verify-binlog-checksum", 'c', kOnOrOff, "Accepted; checksums are always verified"},
      {"read-from-remote-server", 'R', kOnOrOff, "Read the named logs from a server"},
      {"read-from-remote-source", 0, kValue, "The same: BINLOG-DUMP-NON-GTIDS or BINLOG-DUMP-GTIDS"},
      {"read-from-remote-master", 0, kValue, "Its older name"},
      {"source", 0, kValue, "As -R, from mysql://user:password@host:port"},
      {"raw", 0, kOnOrOff, "Copy the server's logs into files"},
      {"to-last-log", 't', kOnOrOff, "Go on to the end of the server's last log"},
      {"stop-never", 0, kOnOrOff, "And then wait for more"},
      {"connection-server-id", 0, kValue, "The server id of the connection"},
      {"stop-never-slave-server-id", 0, kValue, "Its older name, with --stop-never"},
      {"host", 'h', kValue, "The server's host"},
      {"port", 'P', kValue, "Its port"},
      {"socket", 'S', kValue, "Its socket, for localhost"},
      {"protocol", 0, kValue, "tcp or socket"},
      {"user", 'u', kValue, "The account"},
      {"password", 'p', kOptionalValue, "Its password; without a value, prompt"},
      {"ssl-mode", 0, kValue, "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY"},
      {"ssl-ca", 0, kValue, "The authority that signed the server's certificate"},
      {"ssl-cert", 0, kValue, "A client certificate"},
      {"ssl-key", 0, kValue, "Its key"},
      {"get-server-public-key", 0, kOnOrOff, "Accepted; the key is always asked for where it is needed"},
      {"help", '?', kNothing, "Print this"},
      {"version", 'V', kNothing, "Print the version"},
      {"hexdump", 'H'}, {"compress", 'C'}, {"debug", '#'}, {"debug-check"}, {"debug-info"}, {"bind-address"},
      {"character-sets-dir"}, {"default-auth"}, {"plugin-dir"}, {"server-id-bits"}, {"server-public-key-path"},
      {"ssl-capath"}, {"ssl-cipher"}, {"ssl-crl"}, {"ssl-crlpath"}, {"ssl-fips-mode"}, {"ssl-session-data"},
      {"ssl-session-data-continue-on-failed-reuse"}, {"tls-version"}, {"tls-ciphersuites"}, {"tls-sni-servername"},
      {"open-files-limit"}, {"binlog-row-event-max-size"}, {"print-table-metadata"}, {"compression-algorithms"},
      {"zstd-compression-level"}, {"require-row-format"}, {"login-path"}, {"print-defaults"},
  });
}();
// clang-format on

}  // namespace rowtap::cli
