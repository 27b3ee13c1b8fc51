#include "cli/decode_command.h"

#include <memory>

#include "cli/format_flags.h"
#include "cli/print_stream.h"
#include "cli/source_flags.h"
#include "cli/stream_flags.h"

namespace rowtap::cli {
namespace {

struct DecodeFlags {
  std::vector<std::string> paths;
  SourceFlags source;
  StreamFlags stream;
  FormatFlags format;
};

int decode(const DecodeFlags& flags) {
  const StreamOptions options = flags.stream.options();
  MessageWriter lines = flags.format.writer();
  const auto server = flags.source.given() ? std::optional(flags.source.address()) : std::nullopt;
  ChangeStream stream = ChangeStream::from_files(flags.paths, options, server);
  print_stream(stream, lines);
  return 0;
}

}  // namespace

void add_decode_command(Program& program) {
  const auto flags = std::make_shared<DecodeFlags>();
  Flags command = program.add_command("decode", "Print the changes in binlog files",
                                      {"rowtap decode binlog.000007 binlog.000008.gz --schema dump.sql",
                                       "rowtap decode /var/lib/mysql --source mysql://cdc@db1 --include shop.orders"},
                                      [flags] { return decode(*flags); });
  command.arguments("FILE", flags->paths, "Binlogs or relay logs (plain, gzip, zstd), a directory, an index, or -");
  flags->stream.add_to(command, true);
  flags->source.add_to(command, false);
  flags->format.add_to(command);
}

}  // namespace rowtap::cli
