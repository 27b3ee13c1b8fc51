#include "sink/redis/cluster_router.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <numeric>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

constexpr std::size_t kNobody = std::numeric_limits<std::size_t>::max();
constexpr int kMostRounds = 20;

// CRC-16/XMODEM
constexpr auto kCrcTable = [] {
  std::array<std::uint16_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    unsigned crc = byte << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? 0x1021 : 0);
    table[byte] = static_cast<std::uint16_t>(crc);
  }
  return table;
}();

}  // namespace

std::size_t slot_of(std::string_view key) noexcept {
  const std::size_t open = key.find('{');
  if (const std::size_t close = key.find('}', open); close != std::string_view::npos && close > open + 1) {
    key = key.substr(open + 1, close - open - 1);
  }
  std::uint16_t crc = 0;
  for (const char byte : key) crc = (crc << 8) ^ kCrcTable[(crc >> 8) ^ static_cast<std::uint8_t>(byte)];
  return crc % kSlotCount;
}

ClusterRouter::ClusterRouter(std::unique_ptr<Connection> seed, const Address& address, const StopSignal& stop,
                             Greeter greet)
    : address_(&address), stop_(&stop), greet_(std::move(greet)) {
  if (greet_) greet_(*seed);
  nodes_.push_back({seed->endpoint(), std::move(seed)});
  read_slots(connection_to(0));
}

Buffer& ClusterRouter::add(std::string_view key) {
  requests_.push_back({.start = text_.size(), .key_size = key.size()});
  text_.append(key);
  return text_;
}

std::string_view ClusterRouter::key_of(std::size_t number) const noexcept {
  return text_.text().substr(requests_[number].start, requests_[number].key_size);
}

void ClusterRouter::run(const Listener& listener) {
  std::vector<std::size_t> numbers(requests_.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Detours detours;
  for (int round = 0; !numbers.empty(); ++round) {
    if (round == kMostRounds)
      fail(ErrorKind::kConnection, "the nodes of the Redis Cluster disagree about a slot's owner");
    // They agree a moment after a slot has moved.
    if (round > 2) stop_->sleep(std::chrono::milliseconds(5 * round));
    dispatch(numbers, detours);
    numbers = collect(numbers, detours, listener);
  }
  requests_.clear();
  recycle(text_);
}

void ClusterRouter::dispatch(const std::vector<std::size_t>& numbers, const Detours& detours) {
  for (const std::size_t number : numbers) {
    Request& request = requests_[number];
    const std::string_view key = key_of(number);
    const std::optional<std::size_t> asked = detours.empty() ? std::nullopt : detours.at(key);
    request.asks = asked.has_value();
    request.node = asked.value_or(owners_[slot_of(key)]);
    if (request.node == kNobody) {
      fail(ErrorKind::kConnection, "no node of the Redis Cluster has the slot {}; see redis-cli --cluster check",
           slot_of(key));
    }
    Buffer& out = connection_to(request.node).outgoing();
    if (request.asks) append_command(out, {"ASKING"});
    const std::size_t end = number + 1 < requests_.size() ? requests_[number + 1].start : text_.size();
    out.append(text_.text().substr(0, end).substr(request.start + request.key_size));
  }
  for (const Node& node : nodes_) {
    if (node.connection) node.connection->flush();
  }
}

// What follows a redirected command on its key is repeated behind it even if it worked, so that the last write wins.
std::vector<std::size_t> ClusterRouter::collect(const std::vector<std::size_t>& numbers, Detours& detours,
                                                const Listener& listener) {
  detours.clear();
  std::vector<std::size_t> again;
  std::map<std::size_t, std::size_t> moved_slots;
  for (const std::size_t number : numbers) {
    Connection& connection = connection_to(requests_[number].node);
    if (requests_[number].asks) connection.read_success();
    Reply reply = connection.read();
    const std::string_view key = key_of(number);
    if (reply.is_error("MOVED ") || reply.is_error("ASK ")) {
      const auto endpoint = parse_announced_endpoint(split_at(' ', reply.text).back());
      if (!endpoint) connection.reject(reply);
      const std::size_t node = node_at(*endpoint, connection);
      detours.try_emplace(key, reply.is_error("ASK ") ? std::optional(node) : std::nullopt);
      if (reply.is_error("MOVED ")) moved_slots[slot_of(key)] = node;
    }
    if (!detours.empty() && detours.contains(key)) {
      again.push_back(number);
    } else {
      listener(number, std::move(reply), connection);
    }
  }
  if (!moved_slots.empty()) read_slots(connection_to(moved_slots.begin()->second));
  for (const auto& [slot, node] : moved_slots) owners_[slot] = node;
  return again;
}

void ClusterRouter::refresh() { read_slots(connection_to(masters_.front())); }

// A node may leave out the host, meaning that by which it was reached.
std::size_t ClusterRouter::node_at(Endpoint endpoint, const Connection& informant) {
  if (endpoint.host.empty()) endpoint.host = informant.endpoint().host;
  const auto index = static_cast<std::size_t>(std::ranges::find(nodes_, endpoint, &Node::endpoint) - nodes_.begin());
  if (index == nodes_.size()) nodes_.push_back({std::move(endpoint), nullptr});
  return index;
}

Connection& ClusterRouter::connection_to(std::size_t node) {
  std::unique_ptr<Connection>& connection = nodes_[node].connection;
  if (connection) return *connection;
  auto fresh = std::make_unique<Connection>(nodes_[node].endpoint, *address_, *stop_);
  if (greet_) greet_(*fresh);
  connection = std::move(fresh);
  return *connection;
}

void ClusterRouter::read_slots(Connection& informant) {
  owners_.assign(kSlotCount, kNobody);
  masters_.clear();
  const Reply ranges = informant.call({"CLUSTER", "SLOTS"});
  for (const Reply& range : ranges.items) {
    const auto first = static_cast<std::size_t>(range[0].integer);
    const auto last = static_cast<std::size_t>(range[1].integer);
    const auto endpoint = parse_announced_endpoint(fmt::format("{}:{}", range[2][0].text, range[2][1].integer));
    if (first > last || last >= kSlotCount || !endpoint) continue;
    const std::size_t node = node_at(*endpoint, informant);
    std::ranges::fill(std::span(owners_).subspan(first, last - first + 1), node);
    if (std::ranges::count(masters_, node) == 0) masters_.push_back(node);
  }
  if (masters_.empty()) {
    fail(ErrorKind::kConnection, "{}: its Cluster has no slots yet; see redis-cli --cluster create", informant.name());
  }
}

std::vector<Connection*> ClusterRouter::all_masters() {
  refresh();
  std::vector<Connection*> all;
  for (const std::size_t node : masters_) all.push_back(&connection_to(node));
  // id host:port@bus flags master ping pong epoch link slots…
  const Reply table = all.front()->call({"CLUSTER", "NODES"});
  for (const std::string_view line : split_at('\n', table.text)) {
    const std::vector<std::string_view> words = split_at(' ', line);
    if (words.size() != 8 || words[2] != "master") continue;
    if (const auto endpoint = parse_announced_endpoint(words[1].substr(0, words[1].find('@')))) {
      all.push_back(&connection_to(node_at(*endpoint, *all.front())));
    }
  }
  return all;
}

}  // namespace rowtap::redis
