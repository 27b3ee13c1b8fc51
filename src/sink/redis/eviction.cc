#include "sink/redis/eviction.h"

#include <fmt/core.h>

#include "base/parse_number.h"
#include "base/words.h"
#include "pipe/tenure.h"

namespace rowtap::redis {
namespace {

// Redis allows no blank or control code in a name.
std::string connection_name(const std::string& checkpoint_key) {
  std::string name;
  for (const unsigned char letter : checkpoint_key) {
    name += letter > ' ' && letter <= '~' && letter != '%' ? std::string(1, letter) : fmt::format("%{:02x}", letter);
  }
  return name;
}

Reply ask(Connection& node, Command command) {
  append_command(node.outgoing(), command);
  return node.read();
}

// False if the user may not.
bool evict_older(Connection& node, const std::string& name, Tenure& tenure) {
  const bool is_named = !ask(node, {"CLIENT", "SETNAME", name}).is_error();
  // A successor is elected after this, so it finds the name.
  tenure.prove();
  const Reply own = ask(node, {"CLIENT", "ID"});
  const Reply clients = ask(node, {"CLIENT", "LIST", "TYPE", "normal"});
  if (!is_named || own.is_error() || clients.is_error()) return false;
  for (const std::string_view line : split_at('\n', clients.text)) {
    if (!line.starts_with("id=") || line.find(fmt::format(" name={} ", name)) == std::string_view::npos) continue;
    const std::string_view id = line.substr(3, line.find(' ') - 3);
    if (parse_number<std::int64_t>(id) < own.integer && ask(node, {"CLIENT", "KILL", "ID", id}).is_error())
      return false;
  }
  return true;
}

}  // namespace

ClusterRouter::Greeter evictor(const std::string& checkpoint_key, const SinkContext& context) {
  if (context.tenure == nullptr) return {};
  return [name = connection_name(checkpoint_key), &context](Connection& node) {
    if (evict_older(node, name, *context.tenure)) return;
    context.on_warning(
        fmt::format("{} refuses CLIENT SETNAME, ID, LIST or KILL, so one batch of a deposed leader may still land "
                    "there; allow them with ACL SETUSER",
                    node.name()));
  };
}

}  // namespace rowtap::redis
