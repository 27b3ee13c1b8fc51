#include "sink/search/address.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "sink/http_options.h"

namespace rowtap::search {
namespace {

constexpr std::string_view kTlsSuffix = "+https";

[[noreturn]] void fail_form(const Section& pipe) {
  pipe.fail("sink",
            "the form is elasticsearch://user:password@host:port,host:port/path, or opensearch://…, with +https before "
            "the :// for TLS, and with %XX for signs in the login");
}

std::string with_port(std::string_view host) {
  const bool has_port = host.find(':') != std::string_view::npos && !host.ends_with(']');
  return std::string(host) + (has_port ? "" : ":9200");
}

std::string read_api_key(Section& pipe, bool has_login) {
  const std::optional<std::string> key = pipe.text("api_key");
  if (!key) return {};
  if (has_login) pipe.fail("api_key", "the URL has a login too; give one or the other");
  const auto is_base64 = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("+/=-_").find(letter) != std::string_view::npos;
  };
  if (key->empty() || !std::ranges::all_of(*key, is_base64)) {
    pipe.fail("api_key", "it must be the key's `encoded` form, which is the base64 of ID:KEY");
  }
  return *key;
}

}  // namespace

Address Address::parse(const std::string& url, Section& pipe) {
  const std::size_t scheme_end = url.find("://");
  if (scheme_end == std::string::npos || url.find_first_of("?#") != std::string::npos) fail_form(pipe);
  const std::string scheme = option_spelling(url.substr(0, scheme_end));
  const bool has_tls = scheme.ends_with(kTlsSuffix);
  const std::string product = scheme.substr(0, scheme.size() - (has_tls ? kTlsSuffix.size() : 0));
  if (product != "elasticsearch" && product != "opensearch") fail_form(pipe);

  const std::string_view rest = std::string_view(url).substr(scheme_end + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  std::string_view path = rest.substr(authority.size());
  while (path.ends_with('/')) path.remove_suffix(1);
  const std::string_view login = authority.substr(0, authority.rfind('@') + 1);

  Address address{.name = scheme + "://"};
  for (const std::string_view host : split_at(',', authority.substr(login.size()))) {
    std::optional<HttpEndpoint> node =
        HttpEndpoint::parse(fmt::format("{}://{}{}{}", has_tls ? "https" : "http", login, with_port(host), path));
    if (host.empty() || !node) fail_form(pipe);
    read_connection_keys(pipe, *node, product + std::string(kTlsSuffix));
    address.name += (address.nodes.empty() ? "" : ",") + with_port(host);
    address.nodes.push_back(std::move(*node));
  }
  address.name += path;
  address.api_key = read_api_key(pipe, address.nodes.front().has_login);
  return address;
}

}  // namespace rowtap::search
