#include "rowtap/server_address.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <utility>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/time_text.h"
#include "base/words.h"
#include "mysql/option_file.h"

// In a malformed URL any part may belong to the password, so the messages here say where a fault is and quote nothing.

namespace rowtap {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kUrl = "the source URL";
constexpr std::string_view kForm = "mysql://user:password@host:port";
constexpr std::array<std::string_view, 6> kUrlOptions{"ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket", "timeout"};

struct Host {
  std::string name;
  std::optional<std::uint16_t> port;
};

// What the option file and then the URL have said.
struct Draft {
  ServerAddress address;
  std::optional<SslMode> ssl_mode;
  std::vector<Host> hosts;
  std::optional<std::uint16_t> port;
  std::string socket;
};

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::string percent_decoded(std::string_view text, std::string_view part) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const char* digits = text.data() + i + 1;
      if (text.size() - i < 3 || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        fail(ErrorKind::kUsage, "{}: {} has a % without two hex digits behind it; write % as %25", kUrl, part);
      }
      i += 2;
    }
    if (byte == 0) fail(ErrorKind::kUsage, "{}: {} has a zero byte, which can't be sent; write % as %25", kUrl, part);
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

std::uint16_t read_port(std::string_view text, std::string_view place) {
  const std::uint16_t port = parse_number<std::uint16_t>(text).value_or(0);
  if (port == 0) {
    fail(ErrorKind::kUsage, "{}: the port must be a number from 1 to 65535{}", place,
         place == kUrl ? fmt::format("; the form is {}", kForm) : "");
  }
  return port;
}

SslMode read_ssl_mode(std::string_view text, std::string_view place) {
  const std::string name = option_spelling(text);
  if (name == "disabled") return SslMode::kDisabled;
  if (name == "preferred") return SslMode::kPreferred;
  if (name == "required") return SslMode::kRequired;
  if (name == "verify-ca") return SslMode::kVerifyCa;
  if (name == "verify-identity") return SslMode::kVerifyIdentity;
  fail(ErrorKind::kUsage, "{}: ssl-mode must be disabled, preferred, required, verify-ca or verify-identity", place);
}

std::chrono::milliseconds read_timeout(std::string_view text, std::string_view place) {
  try {
    const std::chrono::milliseconds timeout = parse_duration(text);
    if (timeout.count() > 0 && timeout <= std::chrono::days(7)) return timeout;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its message quotes the text.
  }
  fail(ErrorKind::kUsage, "{}: timeout must be a duration from 1ms to 7d, such as 500ms, 30s or 5m", place);
}

// Sets one of kUrlOptions.
void set_option(Draft& draft, std::string_view name, const std::string& value, std::string_view place) {
  if (name == "ssl-mode") draft.ssl_mode = read_ssl_mode(value, place);
  if (name == "ssl-ca") draft.address.ssl_ca = value;
  if (name == "ssl-cert") draft.address.ssl_cert = value;
  if (name == "ssl-key") draft.address.ssl_key = value;
  if (name == "socket") draft.socket = value;
  if (name == "timeout") draft.address.timeout = read_timeout(value, place);
}

bool is_url_option(std::string_view name) { return std::ranges::find(kUrlOptions, name) != kUrlOptions.end(); }

// MariaDB's client and MySQL's before 8.0 have switches in place of ssl-mode.
void set_tls_switch(Draft& draft, const FileOption& option) {
  const std::string value = option_spelling(option.value.value_or("on"));
  const bool on = value != "0" && value != "off" && value != "false";
  if (option.name == "ssl-verify-server-cert" && on) draft.ssl_mode = SslMode::kVerifyIdentity;
  if (option.name == "skip-ssl" || option.name == "disable-ssl" || (option.name == "ssl" && !on)) {
    draft.ssl_mode = SslMode::kDisabled;
  }
}

// Other options are meant for other programs, which share the [client] group.
void apply_file_option(Draft& draft, const FileOption& option) {
  const std::string& name = option.name;
  if (name == "ssl-capath" || name.starts_with("ssl-crl") || name.starts_with("ssl-fp")) {
    fail(ErrorKind::kUsage,
         "{}: rowtap can't check the server's certificate this way and won't skip the check; use ssl-ca, in an "
         "option file without this line",
         option.place);
  }
  set_tls_switch(draft, option);
  if (name != "user" && name != "password" && name != "host" && name != "port" && !is_url_option(name)) return;
  if (!option.value) {
    if (name == "password") return;  // It makes the mysql client prompt; here the other sources are left to answer.
    fail(ErrorKind::kUsage, "{}: {} has no value; write {} = VALUE", option.place, name, name);
  }
  if (name == "user") draft.address.user = *option.value;
  if (name == "password") draft.address.password = option.value;
  if (name == "host") draft.hosts = {{.name = option.value->empty() ? "localhost" : *option.value}};
  if (name == "port") draft.port = read_port(*option.value, option.place);
  set_option(draft, name, *option.value, option.place);
}

[[noreturn]] void refuse_option(std::string_view name, std::size_t number) {
  if (name == "user" || name == "password") {
    fail(ErrorKind::kUsage, "{}: the user and password go before the host, as in {}", kUrl, kForm);
  }
  const std::string_view nearest =
      *std::ranges::min_element(kUrlOptions, {}, [&](std::string_view known) { return edit_distance(name, known); });
  fail(ErrorKind::kUsage,
       "{}: option {} is unknown; did you mean {}? The options are ssl-mode, ssl-ca, ssl-cert, ssl-key, socket and "
       "timeout",
       kUrl, number, nearest);
}

void apply_query(Draft& draft, std::string_view query) {
  std::size_t number = 0;
  for (const std::string_view pair : split_at('&', query)) {
    if (pair.empty()) continue;
    ++number;
    const std::size_t equals = pair.find('=');
    const std::string name = option_spelling(pair.substr(0, equals));
    if (!is_url_option(name)) refuse_option(name, number);
    if (equals == kNowhere || equals + 1 == pair.size()) {
      fail(ErrorKind::kUsage, "{}: {} has no value; write {}=VALUE", kUrl, name, name);
    }
    set_option(draft, name, percent_decoded(pair.substr(equals + 1), name), kUrl);
  }
}

bool is_host_name(std::string_view name, std::string_view punctuation) {
  return !name.empty() && std::ranges::all_of(option_spelling(name), [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || punctuation.find(letter) != kNowhere;
  });
}

Host read_host(std::string_view text) {
  const bool bracketed = text.starts_with('[');
  const std::size_t end = std::min(text.find(bracketed ? ']' : ':'), text.size());
  Host host{.name = percent_decoded(bracketed ? text.substr(1, end - 1) : text.substr(0, end), "a host")};
  const std::string_view rest = text.substr(std::min(bracketed ? end + 1 : end, text.size()));
  if (!is_host_name(host.name, bracketed ? ".-:%" : ".-") || (bracketed && end == text.size()) ||
      (!rest.empty() && rest.rfind(':') != 0)) {
    fail(ErrorKind::kUsage,
         "{}: a host is missing or malformed; the form is {}, with an IPv6 address in brackets and a socket as "
         "?socket=PATH",
         kUrl, kForm);
  }
  if (!rest.empty()) host.port = read_port(rest.substr(1), kUrl);
  return host;
}

void apply_credentials(Draft& draft, std::string_view credentials) {
  if (credentials.find('=', credentials.find('?')) != kNowhere) {
    fail(ErrorKind::kUsage,
         "{}: it is unclear where the password ends; write ? in a password as %3F, and @ in an option as %40", kUrl);
  }
  const std::size_t colon = credentials.find(':');
  if (colon != 0 && !credentials.empty())
    draft.address.user = percent_decoded(credentials.substr(0, colon), "the user");
  if (colon != kNowhere) draft.address.password = percent_decoded(credentials.substr(colon + 1), "the password");
}

bool is_plain_localhost(const std::vector<Host>& hosts) {
  return hosts.size() == 1 && hosts[0].name == "localhost" && !hosts[0].port;
}

void apply_url(Draft& draft, std::string_view url) {
  const std::size_t scheme_end = url.find("://");
  const std::string scheme = option_spelling(url.substr(0, scheme_end));
  if (scheme_end == kNowhere || (scheme != "mysql" && scheme != "mariadb")) {
    fail(ErrorKind::kUsage, "{} must start with mysql:// or mariadb://, as in {}", kUrl, kForm);
  }
  url.remove_prefix(scheme_end + 3);
  // The last @ ends the password, which may therefore hold a raw @, :, / or #.
  if (const std::size_t at = url.rfind('@'); at != kNowhere) {
    apply_credentials(draft, url.substr(0, at));
    url.remove_prefix(at + 1);
  }
  const std::string_view location = url.substr(0, url.find('?'));
  const std::string_view hosts = location.substr(0, location.find('/'));
  if (!hosts.empty()) {
    draft.hosts.clear();
    for (const std::string_view host : split_at(',', hosts)) draft.hosts.push_back(read_host(without_blanks(host)));
  }
  if (location.size() > hosts.size() + 1) {
    fail(ErrorKind::kUsage,
         "{} can't have a path, as a binlog covers the whole server; choose tables with --include 'DATABASE.*', and "
         "name a socket as ?socket=PATH",
         kUrl);
  }
  const std::string file_socket = std::exchange(draft.socket, {});
  if (location.size() < url.size()) apply_query(draft, url.substr(location.size() + 1));
  if (draft.socket.empty()) {
    draft.socket = file_socket;
  } else if (hosts.empty() || (draft.hosts.size() == 1 && draft.hosts[0].name == "localhost")) {
    draft.hosts.clear();
  } else {
    fail(ErrorKind::kUsage, "{} names both a host and a socket; write mysql://user@localhost?socket=PATH", kUrl);
  }
}

std::vector<Endpoint> endpoints_of(const Draft& draft) {
  if (!draft.socket.empty() && (draft.hosts.empty() || is_plain_localhost(draft.hosts))) {
    return {{.socket = draft.socket}};
  }
  const std::uint16_t usual_port = draft.port.value_or(Endpoint{}.port);
  if (draft.hosts.empty()) return {{.host = "localhost", .port = usual_port}};
  std::vector<Endpoint> endpoints;
  endpoints.reserve(draft.hosts.size());
  for (const Host& host : draft.hosts) endpoints.push_back({.host = host.name, .port = host.port.value_or(usual_port)});
  return endpoints;
}

}  // namespace

ServerAddress ServerAddress::parse(std::string_view url, const std::string& option_file) {
  Draft draft;
  if (!option_file.empty()) {
    for (const FileOption& option : read_option_file(option_file)) apply_file_option(draft, option);
  }
  url = without_blanks(url);
  if (!url.empty() || option_file.empty()) apply_url(draft, url);
  if (option_file.empty() && draft.hosts.empty() && draft.socket.empty()) {
    fail(ErrorKind::kUsage, "{} names no host; the form is {}", kUrl, kForm);
  }
  if (draft.address.user.empty()) {
    if (option_file.empty()) fail(ErrorKind::kUsage, "{} names no user; the form is {}", kUrl, kForm);
    fail(ErrorKind::kUsage, "{}: no user is named; add `user = NAME` under [client], or put it in {}", option_file,
         kUrl);
  }
  ServerAddress address = draft.address;
  address.endpoints = endpoints_of(draft);
  address.ssl_mode = draft.ssl_mode.value_or(address.ssl_ca.empty() ? SslMode::kPreferred : SslMode::kVerifyCa);
  return address;
}

}  // namespace rowtap
