#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <variant>

#include "binlog/event_source.h"
#include "rowtap/error.h"
#include "source/outage.h"
#include "source/rejoin.h"

namespace rowtap {

// At a boundary between transactions, or behind a set of them.
using DumpStart = std::variant<Position, GtidSet>;

// A server's events without gap or repeat, across lost connections and failovers.
class ServerFollower final : public EventSource {
 public:
  struct Options {
    Replica replica;
    // Nothing: for ever.
    std::optional<std::chrono::milliseconds> retry_for;
    // Stay with the first server, and count any other as an outage.
    bool pinned = false;
    // Needed unless `pinned`. The others may be empty.
    std::function<bool()> may_change_server;
    // Called when file offsets cease to mean what they did, with the position reached on the old server.
    std::function<void(const Position&)> on_server_change;
    std::function<void(const std::string&)> on_warning;
    std::function<void(const std::string&)> on_notice;
  };

  // `session` is connected to `server`.
  ServerFollower(Session session, ServerLink server, const DumpStart& start, Options options);
  // Goes on from where another follower stood, once `server` or another of its address has proven that history.
  ServerFollower(ServerLink server, const Place& place, Options options);

  Status next(std::chrono::milliseconds wait) override;

  // Treats `error`, met while handling the current event, as a lost connection: its transaction will come again.
  void repeat_transaction(const Error& error);

  [[nodiscard]] const ServerLink& server() const noexcept { return bookmark_.server; }
  // Behind the settled transactions. It leaves Place::uses_gtids to the caller.
  [[nodiscard]] Place place() const;
  // Why there is no connection, which may be empty; nothing if there is one.
  [[nodiscard]] std::optional<std::string> problem() const;

 private:
  bool receive(std::chrono::milliseconds wait);
  void mark_event();
  void lose_connection(const std::string& problem);
  void report_or_give_up(const std::string& problem);
  bool verify_once_here();
  void drop_dump();
  void watch_head();
  void reconnect();
  void resume(Rejoined rejoined);

  Options options_;
  Bookmark bookmark_;
  std::optional<BinlogDump> dump_;
  std::optional<Outage> outage_;
  std::string problem_;
  bool outage_was_reported_ = false;
  std::optional<Position> verified_at_;

  // While heartbeats alone arrive.
  struct Lull {
    Outage::Clock::time_point next_check;
    std::chrono::seconds interval;
    bool head_was_ahead = false;
  };
  std::optional<Lull> lull_;
};

// Visits the events from `start` up to `end` on a connection of its own. Throws ErrorKind::kConnection if the server
// stays away.
void scan_log(const ServerLink& server, const DumpStart& start, const Position& end,
              const std::function<void(const LogCursor&)>& visit);

}  // namespace rowtap
