#include "cli/first_config.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "base/fail.h"
#include "base/url.h"
#include "base/words.h"
#include "service/toml_text.h"

namespace rowtap::cli {
namespace {

std::string literal(std::string_view key, std::string_view text) {
  if (printable(text) != text) fail(ErrorKind::kUsage, "the value for {} holds a control code, or is not UTF-8", key);
  return toml_text(text);
}

// The key with its value; or, without one, a comment that shows the key with `example`.
std::string line(std::string_view key, std::string_view value, std::string_view example = {}) {
  return fmt::format("{}{} = {}\n", value.empty() ? "#" : "", key, literal(key, value.empty() ? example : value));
}

std::string list_line(std::string_view key, std::vector<std::string> values, std::string_view example) {
  if (values.empty()) return fmt::format("#{} = [\"{}\"]\n", key, example);
  for (std::string& value : values) value = literal(key, value);
  return fmt::format("{} = [{}]\n", key, fmt::join(values, ", "));
}

std::string encoded_path(const std::string& path) {
  const std::string whole = std::filesystem::absolute(path);
  std::vector<std::string> parts;
  for (const std::string_view part : split_at('/', whole)) parts.push_back(percent_encoded(part));
  return fmt::format("{}", fmt::join(parts, "/"));
}

// With `is_explicit` it names defaults too, which an option file would otherwise override.
std::string url_of(const ServerAddress& address, std::string_view password, bool is_explicit) {
  constexpr std::array kModes{"disabled", "preferred", "required", "verify-ca", "verify-identity"};
  std::vector<std::string> hosts;
  std::vector<std::string> options;
  const auto add_path = [&](std::string_view name, const std::string& path) {
    if (!path.empty()) options.push_back(fmt::format("{}={}", name, encoded_path(path)));
  };
  for (const Endpoint& endpoint : address.endpoints) {
    std::string host = endpoint.socket.empty() ? endpoint.to_string() : "localhost";
    // An IPv6 address's zone.
    if (const std::size_t mark = host.find('%'); mark != std::string::npos) host.insert(mark + 1, "25");
    hosts.push_back(std::move(host));
    add_path("socket", endpoint.socket);
  }
  if (is_explicit || address.ssl_mode != (address.ssl_ca.empty() ? SslMode::kPreferred : SslMode::kVerifyCa)) {
    options.push_back(fmt::format("ssl-mode={}", kModes.at(static_cast<std::size_t>(address.ssl_mode))));
  }
  add_path("ssl-ca", address.ssl_ca);
  add_path("ssl-cert", address.ssl_cert);
  add_path("ssl-key", address.ssl_key);
  if (is_explicit || address.timeout != ServerAddress().timeout) {
    options.push_back(fmt::format("timeout={}ms", address.timeout.count()));
  }
  return fmt::format("mysql://{}{}{}@{}{}{}", percent_encoded(address.user), password.empty() ? "" : ":", password,
                     fmt::join(hosts, ","), options.empty() ? "" : "?", fmt::join(options, "&"));
}

std::string source_lines(const FirstConfig& config) {
  const ServerAddress& address = config.flags.source;
  std::string password;
  if (!config.password_variable.empty()) {
    password = fmt::format("${{{}}}", config.password_variable);
  } else if (config.password_file.empty()) {
    password = percent_encoded(address.password.value_or(""));
  }
  // All that TOML would want escaped is percent-encoded.
  std::string lines = fmt::format("url = \"{}\"\n", url_of(address, password, !config.password_file.empty()));
  if (!config.password_file.empty()) lines += line("defaults_file", config.password_file);
  return lines;
}

}  // namespace

std::string url_without_password(const ServerAddress& address) { return url_of(address, {}, false); }

std::string config_text(const FirstConfig& config) {
  const OnePipeFlags& flags = config.flags;
  const bool is_bare =
      config.pipe_name.find('.') == std::string::npos && percent_encoded(config.pipe_name) == config.pipe_name;
  return fmt::format(
      "# Written by rowtap init. All keys are in docs/configuration.md.\n\n"
      "# Relay logs, schema history and positions. A relative path counts from this file.\n{}\n"
      "[admin]\n# The status page, /healthz and /metrics.\n{}\n"
      "[source.default]\n{}# Where to start; it counts only until a position is stored.\n{}\n"
      "[pipe.{}]\n# Also redis://, kafka://, elasticsearch://, opensearch://, http://, file:PATH, stdout or canal.\n"
      "{}{}{}{}# First copy the rows that already exist.\n{}snapshot = true\n",
      line("data_dir", flags.data_dir), line("listen", flags.admin_listen, "127.0.0.1:8780"), source_lines(config),
      line("from", flags.from, "now"), is_bare ? config.pipe_name : literal("--pipe", config.pipe_name),
      line("sink", flags.sink), flags.format.empty() ? "" : line("format", flags.format),
      list_line("include", flags.include, "shop.*"), list_line("exclude", flags.exclude, "shop.sessions"),
      flags.snapshot ? "" : "#");
}

}  // namespace rowtap::cli
