// The speed limit of a live stream: asks a server on loopback for its binlog and throws the bytes away.
//   drain PORT FILE
// With "gtid" for FILE it asks a MySQL server for every transaction, by COM_BINLOG_DUMP_GTID.
#include <mysql.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

constexpr int kBinlogDump = 0x12;
constexpr int kBinlogDumpGtid = 0x1e;
constexpr int kNonBlocking = 1;
constexpr int kThroughGtid = 4;
constexpr int kServerId = 4242;

void put(std::string& packet, std::uint64_t value, int width) {
  for (int i = 0; i < width; ++i) packet += static_cast<char>(value >> (8 * i));
}

int fail(MYSQL* mysql) {
  std::fprintf(stderr, "%s\n", mysql_error(mysql));
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  MYSQL* mysql = mysql_init(nullptr);
  if (!mysql_real_connect(mysql, "127.0.0.1", "cdc", "cdc-secret", nullptr, std::atoi(argv[1]), nullptr, 0) ||
      mysql_query(mysql,
                  "SET @master_binlog_checksum = @@global.binlog_checksum, "
                  "@source_binlog_checksum = @@global.binlog_checksum, @mariadb_slave_capability = 4")) {
    return fail(mysql);
  }
  const std::string file = argv[2];
  std::string request;
  if (file == "gtid") {
    put(request, kNonBlocking | kThroughGtid, 2);
    put(request, kServerId, 4);
    put(request, 0, 4);  // no file name
    put(request, 4, 8);
    put(request, 8, 4);  // an empty GTID set: its count of UUIDs, zero
    put(request, 0, 8);
  } else {
    put(request, 4, 4);
    put(request, kNonBlocking, 2);
    put(request, kServerId, 4);
    request += file;
  }
  const auto command = static_cast<enum_server_command>(file == "gtid" ? kBinlogDumpGtid : kBinlogDump);
  if (mysql->methods->db_command(mysql, command, request.data(), request.size(), 1, nullptr)) return fail(mysql);

  std::uint64_t bytes = 0;
  for (;;) {
    const unsigned long length = mysql_net_read_packet(mysql);
    if (length == packet_error) return fail(mysql);
    if (length < 9 && mysql->net.read_pos[0] == 0xfe) break;
    bytes += length;
  }
  std::printf("%lu bytes\n", bytes);
}
