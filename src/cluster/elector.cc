#include "cluster/elector.h"

#include <algorithm>

#include "base/fail.h"
#include "cluster/joining.h"

namespace rowtap::cluster {
namespace {

using namespace std::chrono_literals;
using Kind = zk::Step::Kind;

// How long a vacant seat is left to the node that is best for it.
constexpr auto kRightOfWay = 500ms;
constexpr auto kLongestOffer = 3s;
// A server that has lost its data refuses a session that has seen more, without ending it.
constexpr int kTimeoutsUntilNewSession = 3;

std::chrono::milliseconds beat_interval(const zk::Session& session) {
  return std::min<std::chrono::milliseconds>(session.timeout() / 10, 500ms);
}

// A server passes its sessions' signs of life on up to a quarter of the timeout late, and may die before it has.
std::chrono::milliseconds lease_length(const zk::Session& session) { return session.timeout() / 2; }

}  // namespace

Elector::Elector(ClusterConfig config, DataDir& data, Doorbell& service_bell)
    : config_(std::move(config)),
      layout_(config_.name),
      data_(&data),
      service_bell_(&service_bell),
      board_("cluster", config_.name),
      thread_([this] { run(); }) {}

void Elector::await_joining(const StopSignal& stop) {
  for (const Time deadline = lease_time() + config_.zookeeper.session_timeout; lease_time() < deadline;) {
    {
      const std::scoped_lock lock(mutex_);
      if (refusal_) throw Error(*refusal_);
      if (roll_) return;
    }
    stop.sleep(10ms);
  }
}

void Elector::offer(Offer offer) {
  const std::scoped_lock lock(mutex_);
  offered_at_ = lease_time();
  if (std::exchange(offer_, std::move(offer)) != offer_) bell_.ring();
}

void Elector::leave() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_leaving_, true)) return;
  const std::shared_ptr<zk::Session> session = session_;
  for (const auto& [source, term] : terms_) term->end();
  lock.unlock();
  if (session) session->close();
  bell_.ring();
  thread_.join();
}

std::shared_ptr<zk::Session> Elector::session() const {
  const std::scoped_lock lock(mutex_);
  if (has_joined_ && session_->is_connected()) return session_;
  fail(ErrorKind::kConnection, "this node has no session with ZooKeeper at {}; rowtap status says why",
       config_.zookeeper.to_string());
}

std::string Elector::node_id() const {
  const std::scoped_lock lock(mutex_);
  return node_id_;
}

std::vector<std::shared_ptr<Term>> Elector::terms() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Term>> terms;
  terms.reserve(terms_.size());
  for (const auto& [source, term] : terms_) terms.push_back(term);
  return terms;
}

std::optional<Roll> Elector::roll() const {
  const std::scoped_lock lock(mutex_);
  return roll_;
}

void Elector::run() {
  for (std::unique_lock lock(mutex_); !is_leaving_; lock.lock()) {
    lock.unlock();
    try {
      take_turn();
      bell_.wait(std::chrono::ceil<std::chrono::milliseconds>(beaten_at_ + beat_interval(*session_) - lease_time()));
    } catch (const Error& error) {
      survive(error);
    }
  }
}

void Elector::survive(const Error& error) {
  const bool is_refusal = error.kind() != ErrorKind::kConnection;
  {
    const std::scoped_lock lock(mutex_);
    if (is_leaving_) return;
    roll_.reset();
    if (is_refusal) refusal_ = error;
  }
  drop_lapsed_terms();
  board_.fail(RunState::kRetrying, error.what());
  bell_.wait(is_refusal || !session_ ? 1s : 20ms);
}

void Elector::take_turn() {
  renew_session();
  drop_lapsed_terms();
  session_->await_connection();
  connected_at_ = lease_time();
  if (!has_joined_) enter();
  beat();
  Roll roll = call_roll();
  std::vector<std::string> left_to_others;
  for (auto& [source, seat] : roll.seats) {
    if (elect(roll, source)) continue;
    // As the others will reckon, so that several vacant seats are shared out.
    seat.holder = roll.best_for(source);
    left_to_others.push_back(source);
  }
  for (const std::string& source : left_to_others) roll.seats.at(source).holder.reset();
  consider_giving_way(roll);
  {
    const std::scoped_lock lock(mutex_);
    roll_ = std::move(roll);
    refusal_.reset();
  }
  board_.set(RunState::kRunning);
}

void Elector::renew_session() {
  if (session_ && !session_->is_over() &&
      (session_->is_connected() || lease_time() - connected_at_ < kTimeoutsUntilNewSession * session_->timeout())) {
    return;
  }
  for (const auto& [source, term] : terms_) term->end("its session with ZooKeeper has expired");
  if (session_) session_->close();
  auto session = std::make_shared<zk::Session>(config_.zookeeper, [this] {
    bell_.ring();
    service_bell_->ring();
  });
  connected_at_ = lease_time();
  const std::scoped_lock lock(mutex_);
  if (is_leaving_) fail(ErrorKind::kConnection, "this node is leaving");
  session_ = std::move(session);
  has_joined_ = false;
}

void Elector::enter() {
  std::string node_id = join(*session_, layout_, *data_);
  zk::Step step = heartbeat();
  step.kind = Kind::kCreateEphemeral;
  (void)session_->attempt({step});
  const std::chrono::duration<double> timeout = session_->timeout();
  const bool is_as_asked = session_->timeout() == config_.zookeeper.session_timeout;
  board_.log(is_as_asked ? LogLevel::kInfo : LogLevel::kWarning,
             fmt::format("joined as the node {}, with a session timeout of {:g}s{}", config_.node, timeout.count(),
                         is_as_asked ? "" : ", which is the nearest that ZooKeeper grants"));
  const std::scoped_lock lock(mutex_);
  node_id_ = std::move(node_id);
  has_joined_ = true;
}

void Elector::drop_lapsed_terms() {
  const std::scoped_lock lock(mutex_);
  if (lease_time() - offered_at_ > kLongestOffer) offer_.is_busy = true;
  const std::size_t count = std::erase_if(terms_, [this](const auto& entry) {
    if (entry.second->is_ignored()) {
      offer_.is_busy = true;
      entry.second->end("it is busy, as with a reload or a command");
    }
    if (entry.second->holds()) return false;
    entry.second->end(Term::kLapse);
    return true;
  });
  if (count > 0) service_bell_->ring();
}

zk::Step Elector::heartbeat() const {
  return {Kind::kSet, layout_.member(session_->id()),
          to_json(MemberNote{config_.node, session_->timeout(), announced_})};
}

// A write, since a server that is cut off from the others still answers reads and pings.
void Elector::beat() {
  {
    const std::scoped_lock lock(mutex_);
    if (offer_ == announced_ && lease_time() - beaten_at_ < beat_interval(*session_)) return;
    announced_ = offer_;
  }
  const Time sent_at = lease_time();
  const std::vector<std::shared_ptr<Term>> held = terms();
  std::vector<zk::Step> steps;
  steps.reserve(held.size() + 1);
  for (const std::shared_ptr<Term>& term : held) steps.push_back(term->epoch_check());
  steps.push_back(heartbeat());
  if (const std::optional<std::size_t> failed = session_->attempt(steps)) {
    if (*failed == held.size()) {
      session_->close();
      fail(ErrorKind::kConnection, "{} has been deleted in ZooKeeper", steps.back().path);
    }
    held[*failed]->end("another node has taken over");
    return drop_lapsed_terms();
  }
  beaten_at_ = sent_at;
  for (const std::shared_ptr<Term>& term : held) term->extend(sent_at + lease_length(*session_));
}

// Each seat's epoch is read before its holder, and the members last. So no holder is missed, nor taken for gone.
Roll Elector::call_roll() {
  Roll roll{.self = session_->id()};
  for (const std::string& source : session_->children(layout_.leaders(), true)) roll.seats[source];
  for (const auto& [source, fitness] : announced_.sources) roll.seats[source];
  std::vector<std::string> paths;
  for (const auto& [source, seat] : roll.seats) {
    paths.insert(paths.end(), {layout_.source(source), layout_.leader(source)});
  }
  const std::vector<std::optional<zk::Node>> seats = session_->get_all(paths);
  for (auto node = seats.begin(); auto& [source, seat] : roll.seats) {
    const std::optional<zk::Node>& epoch = *node++;
    const std::optional<zk::Node>& leader = *node++;
    seat = {epoch ? epoch->version : 0, leader ? std::optional(leader->owner) : std::nullopt};
  }

  paths = session_->children(layout_.members(), true);
  for (std::string& path : paths) path.insert(0, layout_.members() + '/');
  const Time asked_at = lease_time();
  std::map<std::int64_t, Sighting> sightings;
  for (const std::optional<zk::Node>& node : session_->get_all(paths)) {
    if (!node || node->owner == 0) continue;
    const auto earlier = sightings_.find(node->owner);
    const bool is_unchanged = earlier != sightings_.end() && earlier->second.version == node->version;
    const Time since = is_unchanged ? earlier->second.since : lease_time();
    sightings[node->owner] = {node->version, since};
    MemberNote note = member_from_json(node->data, layout_.member(node->owner) + " in ZooKeeper");
    const bool is_silent = asked_at - since >= note.session_timeout;
    roll.members[node->owner] = {std::move(note), node->version, is_silent};
  }
  sightings_ = std::move(sightings);
  return roll;
}

// False for a vacant seat that is left to a better node.
bool Elector::elect(Roll& roll, const std::string& source) {
  Roll::Seat& seat = roll.seats.at(source);
  if (const auto term = terms_.find(source); term != terms_.end()) {
    if (seat.holder != roll.self) term->second->end("another node has taken over");
    return true;
  }
  // From a term that has ended, or from an election whose answer was lost.
  if (seat.holder == roll.self && !session_->attempt({{.path = layout_.source(source), .version = seat.epoch},
                                                      {Kind::kDelete, layout_.leader(source)}})) {
    seat.holder.reset();
  }
  if (seat.holder == roll.self || roll.leader_of(source) != nullptr || !announced_.sources.contains(source) ||
      announced_.is_busy) {
    vacant_since_.erase(source);
    return true;
  }
  const Time since = vacant_since_.try_emplace(source, lease_time()).first->second;
  if (roll.best_for(source) != roll.self && lease_time() - since < kRightOfWay) return false;
  take(roll, source);
  return true;
}

void Elector::take(Roll& roll, const std::string& source) {
  session_->make_path(layout_.blobs(source), false);
  session_->make_path(layout_.chunks(source), false);
  Roll::Seat& seat = roll.seats.at(source);
  std::vector<zk::Step> steps{{.kind = Kind::kSet, .path = layout_.source(source), .version = seat.epoch}};
  // ZooKeeper would end a silent holder's session only at one of its ticks, or never while the client's pings go on.
  if (seat.holder) steps.push_back({Kind::kDelete, layout_.leader(source)});
  if (const auto silent = seat.holder ? roll.members.find(*seat.holder) : roll.members.end();
      silent != roll.members.end()) {
    steps.push_back({.path = layout_.member(silent->first), .version = silent->second.version});
  }
  steps.push_back({Kind::kCreateEphemeral, layout_.leader(source), config_.node});
  steps.push_back(heartbeat());
  const Time sent_at = lease_time();
  if (session_->attempt(steps)) return;

  seat = {seat.epoch + 1, session_->id()};
  vacant_since_.erase(source);
  const std::scoped_lock lock(mutex_);
  terms_[source] = std::make_shared<Term>(session_, layout_,
                                          Term::Grant{source, seat.epoch, node_id_, sent_at + lease_length(*session_)});
  service_bell_->ring();
}

// One source at a time, and only for a reason that has lasted.
void Elector::consider_giving_way(const Roll& roll) {
  std::erase_if(outdone_since_, [&](const auto& entry) { return !terms_.contains(entry.first); });
  if (std::ranges::any_of(terms_, [](const auto& entry) { return entry.second->is_asked_to_end(); })) return;
  for (const auto& [source, term] : terms_) {
    const bool has_fitter = roll.has_fitter(source);
    if (!has_fitter && !roll.has_idler(source)) {
      outdone_since_.erase(source);
    } else if (lease_time() - outdone_since_.try_emplace(source, lease_time()).first->second >= session_->timeout()) {
      log(LogLevel::kInfo, "source", source,
          has_fitter ? "this node gives way to one that can follow it" : "this node gives way to one that leads fewer");
      term->ask_to_end();
      return service_bell_->ring();
    }
  }
}

}  // namespace rowtap::cluster
