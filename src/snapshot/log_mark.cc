#include "snapshot/log_mark.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <thread>

#include "schema/ascii.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Enough for a commit that nothing holds back.
constexpr auto kPatience = 20ms;
constexpr auto kPatienceWhileLogGrows = 250ms;

template <typename Test>
bool comes_true(const Clock::time_point& deadline, Test test) {
  while (!test()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

// What a SHOW statement lists, by names in lower case.
class Shown {
 public:
  Shown(Connection& connection, std::string_view sql) {
    for (const Connection::Row& row : connection.query(sql)) {
      values_[to_lower(row.at(0).value_or(""))] = row.at(1).value_or("");
    }
  }

  const std::string& text(const std::string& name) { return values_[name]; }
  std::uint64_t number(const std::string& name) {
    const std::string& digits = text(name);
    std::uint64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
  }

 private:
  std::map<std::string, std::string> values_;
};

std::string only_value(Connection& connection, std::string_view sql) {
  return connection.query(sql).at(0).at(0).value_or("");
}

Position head_of(Connection& connection) {
  BinlogFile file = read_head(connection);
  return {std::move(file.name), file.size};
}

bool has_executed(Connection& connection, const GtidSet& gtids) {
  return comes_true(Clock::now() + kPatience, [&] {
    const auto executed = GtidSet::parse(only_value(connection, "SELECT @@global.gtid_executed"));
    return executed && executed->contains(gtids);
  });
}

// A transaction owns its GTID, or counts as anonymous, from when it is logged until it has committed.
std::uint64_t count_committing(Connection& connection) {
  const std::string owned = only_value(connection, "SELECT @@global.gtid_owned");
  return static_cast<std::uint64_t>(std::ranges::count(owned, '#')) +
         Shown(connection, "SHOW GLOBAL STATUS LIKE 'Ongoing_anonymous_transaction_count'")
             .number("ongoing_anonymous_transaction_count");
}

// Transactions commit in the order of the log, so those that have not are its last. A busy server always has some, but
// each move of the head is one more transaction behind `position`, and in the end these account for them all.
bool has_committed(Connection& connection, const Position& position) {
  if (count_committing(connection) == 0) return true;
  const bool is_in_order = only_value(connection, "SELECT @@binlog_order_commits") == "1";
  const Clock::time_point start = Clock::now();
  Clock::time_point deadline = start + kPatience;
  Position head = position;
  std::uint64_t later = 0;
  return comes_true(deadline, [&] {
    const Position now = head_of(connection);
    // The head also moves with a new file's first events.
    if (is_in_order && now.file == head.file && now > head && head != position) {
      ++later;
      deadline = std::min(Clock::now() + kPatience, start + kPatienceWhileLogGrows);
    }
    head = now;
    return count_committing(connection) <= later;
  });
}

// Binlog_snapshot_position moves as transactions commit, but also to a new file's events while one of them waits for a
// replica. So while any waits, it must be seen to move on.
bool mariadb_has_committed(Connection& connection, const Position& position) {
  std::optional<Position> first;
  return comes_true(Clock::now() + kPatience, [&] {
    Shown status(connection,
                 "SHOW STATUS WHERE variable_name IN ('Binlog_snapshot_file', 'Binlog_snapshot_position', "
                 "'Rpl_semi_sync_master_wait_sessions')");
    const Position shown{status.text("binlog_snapshot_file"), status.number("binlog_snapshot_position")};
    if (shown < position) return false;
    if (!first) first = shown;
    return status.number("rpl_semi_sync_master_wait_sessions") == 0 || (shown.file == first->file && shown > *first) ||
           only_value(connection, "SELECT @@rpl_semi_sync_master_wait_point") != "AFTER_SYNC";
  });
}

// MariaDB moves that position for an XA COMMIT a moment before it commits. One that stays prepared is not committing.
void outwait_xa_commits(Connection& connection) {
  std::vector<Connection::Row> prepared = connection.query("XA RECOVER");
  comes_true(Clock::now() + 5 * kPatience, [&] {
    if (prepared.empty()) return true;
    const std::vector<Connection::Row> still = connection.query("XA RECOVER");
    std::erase_if(prepared, [&](const Connection::Row& xid) { return std::ranges::count(still, xid) == 0; });
    return prepared.empty();
  });
}

}  // namespace

bool shows_all_before(ReadingLink& link, const Place& place) {
  link.keep_to(place.server);
  Connection& connection = link.connection();
  const Position position = std::max(place.position, place.skips_until.value_or(place.position));
  if (!connection.version().is_mariadb()) {
    return place.is_located_by_gtids() ? has_executed(connection, place.history.gtids)
                                       : has_committed(connection, position);
  }
  if (!mariadb_has_committed(connection, position)) return false;
  outwait_xa_commits(connection);
  return true;
}

LogMark take_mark(ReadingLink& link) {
  Position head = head_of(link.connection());
  return {link.identity(), std::move(head)};
}

}  // namespace rowtap
