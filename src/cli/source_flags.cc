#include "cli/source_flags.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

constexpr std::array kEndingSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};

volatile std::sig_atomic_t caught_signal = 0;

// The terminal with its echo off. A signal that comes meanwhile is held back until the echo is on again.
class SilentTerminal {
 public:
  SilentTerminal() : descriptor_(::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY)) {
    if (descriptor_ < 0) {
      throw Error(ErrorKind::kUsage,
                  "--ask-password needs a terminal; without one, use ROWTAP_PASSWORD or --defaults-file");
    }
    struct sigaction note {};  // No SA_RESTART, so that it ends the read.
    note.sa_handler = [](int signal) { caught_signal = signal; };
    for (std::size_t i = 0; i < kEndingSignals.size(); ++i) ::sigaction(kEndingSignals[i], &note, &handlers_[i]);
    ::tcgetattr(descriptor_, &settings_);
    termios silent = settings_;
    silent.c_lflag &= ~static_cast<tcflag_t>(ECHO);
    ::tcsetattr(descriptor_, TCSANOW, &silent);
  }
  SilentTerminal(const SilentTerminal&) = delete;
  SilentTerminal& operator=(const SilentTerminal&) = delete;
  ~SilentTerminal() {
    ::tcsetattr(descriptor_, TCSANOW, &settings_);
    ::dprintf(descriptor_, "\n");
    ::close(descriptor_);
    for (std::size_t i = 0; i < kEndingSignals.size(); ++i) ::sigaction(kEndingSignals[i], &handlers_[i], nullptr);
    if (caught_signal != 0) std::raise(caught_signal);
  }

  [[nodiscard]] std::optional<std::string> ask(const std::string& prompt) const {
    ::dprintf(descriptor_, "%s", prompt.c_str());
    std::string line;
    for (char letter = 0; caught_signal == 0 && ::read(descriptor_, &letter, 1) == 1; line += letter) {
      if (letter == '\n') return line;
    }
    return {};
  }

 private:
  int descriptor_;
  termios settings_{};
  std::array<struct sigaction, kEndingSignals.size()> handlers_{};
};

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return {};
  return value;
}

void SourceFlags::add_to(Flags& command, bool required) {
  required_ = required;
  command.text("--source", url_, "URL",
               std::string("The server: mysql://user:password@host:port[?ssl-mode=required]") +
                   (required ? " (or set ROWTAP_SOURCE)" : ""));
  command.text("--defaults-file", option_file_, "FILE", "A my.cnf that gives what the URL leaves out");
  command.toggle("-p,--ask-password", ask_password_, "Prompt for the password (or set ROWTAP_PASSWORD)");
}

std::string SourceFlags::url() const {
  return url_.empty() && required_ ? environment_variable("ROWTAP_SOURCE").value_or("") : url_;
}

bool SourceFlags::given() const { return !url().empty() || !option_file_.empty(); }

ServerAddress SourceFlags::address() const {
  if (!given()) {
    throw Error(ErrorKind::kUsage,
                "no server is named; give --source mysql://user:password@host:port or --defaults-file FILE, or set "
                "ROWTAP_SOURCE");
  }
  ServerAddress address = ServerAddress::parse(url(), option_file_);
  complete_password(address, ask_password_);
  return address;
}

void complete_password(ServerAddress& address, bool ask) {
  if (ask) {
    address.password = SilentTerminal().ask("Password for " + address.user + ": ");
    if (!address.password) throw Error(ErrorKind::kUsage, "no password was typed");
  }
  if (!address.password) address.password = environment_variable("ROWTAP_PASSWORD");
  if (!address.password) address.password = environment_variable("MYSQL_PWD");
}

}  // namespace rowtap::cli
