#include "cli/manual_command.h"

#include <fmt/core.h>

#include "cli/print_stream.h"

namespace rowtap::cli {
namespace {

constexpr std::string_view kOpening = R"(.nh
.ad l
.SH NAME
rowtap \- exact row changes from MySQL and MariaDB binlogs
.SH SYNOPSIS
.B rowtap
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
rowtap follows a server as a replica, or reads binlog files, and gives every committed row change in commit order.
It prints them, or as a service delivers them to Redis, Kafka, Elasticsearch, OpenSearch, HTTP, files or Canal's clients.
Its account needs only SELECT, REPLICATION SLAVE and REPLICATION CLIENT.
Every command takes \fB\-\-help\fR.
)";

constexpr std::string_view kEnding = R"(.SH ENVIRONMENT
.TP
.B ROWTAP_SOURCE
Stands in for \fB\-\-source\fR where a command needs a server.
.TP
.BR ROWTAP_PASSWORD ", " MYSQL_PWD
The password, if neither the URL nor an option file has one.
.TP
.B ROWTAP_CONFIG
The configuration, if none is named.
.TP
.B ROWTAP_ADMIN_TOKEN
The token for commands that go to \fB\-\-admin\fR.
.TP
.B NO_COLOR
Unless it is empty, there are no colours even on a terminal.
.TP
.B TMPDIR
Where large transactions wait for their commit (default: /var/tmp).
.SH FILES
.TP
.IR ./rowtap.toml ", " /etc/rowtap/rowtap.toml
The configuration, if none is named.
.TP
.I /etc/rowtap/environment
Variables for the systemd service.
.TP
.IR /var/lib/rowtap ", " /var/log/rowtap
That service's data directory, and the folder for its file sinks.
.SH SIGNALS
\fBrowtap run\fR reads its configuration again at SIGHUP, and stores its checkpoints and ends at SIGTERM or SIGINT.
.SH EXIT STATUS
0 on success, 1 on a failure, and 2 for wrong usage or a fault in the configuration.
.SH SEE ALSO
.I /usr/share/doc/rowtap/README.md
and the manual in
.IR /usr/share/doc/rowtap/docs .
)";

// Roff would typeset these, and an example that is copied from the page would not run.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string entry(const FlagInfo& flag) {
  std::string head = flag.letter.empty() ? "" : fmt::format("\\fB{}\\fR, ", roff(flag.letter));
  if (!flag.name.empty()) head += fmt::format("\\fB{}\\fR{}", roff(flag.name), flag.value_name.empty() ? "" : " ");
  if (!flag.value_name.empty()) head += fmt::format("\\fI{}\\fR", roff(flag.value_name));
  if (flag.is_argument() && flag.repeats) head += "...";
  return fmt::format(".TP\n{}\n{}{}\n", head, roff(flag.help), flag.is_required ? " (required)" : "");
}

std::string examples_and_flags(const CommandInfo& command) {
  std::string text;
  // Filled, since an example may be wider than the screen.
  for (const std::string& example : command.examples) text += fmt::format(".IP $ 2\n{}\n", roff(example));
  for (const FlagInfo& flag : command.flags) text += entry(flag);
  return text;
}

std::string man_page(const CommandList& commands) {
  std::string page = fmt::format(".TH ROWTAP 1 \"\" \"rowtap {}\" \"User Commands\"\n{}{}.SH COMMANDS\n",
                                 ROWTAP_VERSION, kOpening, examples_and_flags(commands.front()));
  for (const CommandInfo& command : commands) {
    if (&command == &commands.front()) continue;
    page += fmt::format(".SS {}\n{}.\n{}", roff(command.name), roff(command.summary), examples_and_flags(command));
  }
  return page.append(kEnding);
}

}  // namespace

void add_manual_command(Program& program) {
  program.add_command("manual", "Print the man page", {"rowtap manual | man -l -"}, [&program] {
    print_text(man_page(program.commands()));
    return 0;
  });
}

}  // namespace rowtap::cli
