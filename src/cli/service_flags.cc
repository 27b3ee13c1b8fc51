#include "cli/service_flags.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "admin/routes.h"
#include "admin/sockets.h"
#include "base/fail.h"
#include "base/words.h"
#include "cli/source_flags.h"
#include "service/service.h"

namespace rowtap::cli {
namespace {

using namespace std::chrono_literals;

HttpReply ask_url(const std::string& url, HttpRequest request) {
  const std::string whole = url.find("://") == std::string::npos ? "http://" + url : url;
  if (!(whole.starts_with("http://") || whole.starts_with("https://")) || whole.ends_with("://") ||
      whole.find_first_of("@?# ") != std::string::npos || printable(whole) != whole) {
    fail(ErrorKind::kUsage, "--admin takes http://HOST:PORT; the token goes in ROWTAP_ADMIN_TOKEN");
  }
  if (const char* token = std::getenv("ROWTAP_ADMIN_TOKEN"); token != nullptr && request.method != "GET") {
    request.token = without_blanks(token);
    if (printable(request.token) != request.token) fail(ErrorKind::kUsage, "ROWTAP_ADMIN_TOKEN holds a control code");
  }
  return call_url(whole, request);
}

HttpReply ask_directory(const std::string& data_dir, const HttpRequest& request) {
  // While a service starts or stops, or another command works offline, the lock is held and no socket answers.
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  const AdminSocketPath socket(data_dir);
  for (;; std::this_thread::sleep_for(50ms)) {
    const int error = socket.connect_error();
    if (error == 0) return call_socket(socket.usable(), request);
    if (error == EACCES)
      fail(ErrorKind::kAccess, "{}: {}; run this as the service's user", socket.full(), std::strerror(error));
    if (const auto idle = open_idle_service(data_dir)) return answer(*idle, request);
    if (std::chrono::steady_clock::now() >= deadline) {
      fail(ErrorKind::kConnection, "a service holds {}, but its socket doesn't answer: {}; try --admin URL", data_dir,
           std::strerror(error));
    }
  }
}

}  // namespace

std::string config_path(std::string given) {
  if (given.empty()) given = environment_variable("ROWTAP_CONFIG").value_or("");
  // A message about the file would repeat the URL's password.
  if (given.find("://") != std::string::npos) {
    fail(ErrorKind::kUsage, "the configuration is a file; a URL goes after --source or --sink, or after --admin");
  }
  if (!given.empty()) return given;
  for (const char* path : {"rowtap.toml", kSystemConfigPath}) {
    if (::access(path, F_OK) == 0) return path;
  }
  return {};
}

void ServiceFlags::add_to(Flags& command) {
  command.text("--config", config_, "FILE",
               "The service's configuration (default: $ROWTAP_CONFIG, ./rowtap.toml, /etc/rowtap/rowtap.toml)");
  command.text("--data-dir", data_dir_, "DIR", "Or its data directory");
  command.text("--admin", admin_url_, "URL", "Or its admin address; commands need ROWTAP_ADMIN_TOKEN");
}

void ServiceFlags::add_config_argument_to(Flags& command) {
  command.argument("CONFIG", config_argument_, false, "The same as --config");
}

HttpReply ServiceFlags::ask(HttpRequest request) const {
  int given = 0;
  for (const std::string* flag : {&config_, &config_argument_, &data_dir_, &admin_url_}) given += flag->empty() ? 0 : 1;
  if (given > 1) fail(ErrorKind::kUsage, "give only one of a configuration, --data-dir and --admin");
  return admin_url_.empty() ? ask_directory(data_dir(), request) : ask_url(admin_url_, std::move(request));
}

std::string ServiceFlags::data_dir() const {
  if (!data_dir_.empty()) return data_dir_;
  const std::string path = config_path(config_ + config_argument_);
  if (path.empty()) {
    fail(ErrorKind::kUsage,
         "no service is named, and there is no rowtap.toml here or in /etc/rowtap; give --config FILE, --data-dir DIR "
         "or --admin URL");
  }
  return read_data_dir(path);
}

}  // namespace rowtap::cli
