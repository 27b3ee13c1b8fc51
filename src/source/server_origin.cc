#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "source/log_probe.h"
#include "source/origin.h"
#include "source/proven_catalog.h"
#include "source/server_start.h"

namespace rowtap {
namespace {

// The server would leave that DDL out, and no one catalog holds both before and behind it.
void refuse_behind_a_hole(const Statement& ddl, const Position& at, const std::optional<Position>& hole) {
  if (!hole || (ddl.touches.empty() && ddl.emptied_databases.empty())) return;
  fail(ErrorKind::kPosition,
       "the GTID set holds the DDL at {0} but not the earlier transaction at {1}, so columns could get wrong names; "
       "start with --from {1}, which repeats the set's transactions behind it",
       at.to_string(), hole->to_string());
}

class ServerOrigin final : public Origin, SchemaFallback, EarlierLog {
 public:
  ServerOrigin(ServerAddress address, StreamContext& context)
      : address_(std::move(address)),
        context_(context),
        from_(context.options.from.empty() ? AtHead{} : parse_from(context.options.from)),
        // The server itself leaves out the transactions of a GTID set.
        window_(std::holds_alternative<GtidSet>(from_) ? Unbounded{} : from_, parse_until(context.options.until)) {}

  void open() override {
    for (Outage outage;; context_.stop.sleep(outage.time_to_next_try())) {
      try {
        // An offset is taken to be the first server's; on another it would silently mean something else.
        const std::size_t count = window_.needs_this_server() ? 1 : address_.endpoints.size();
        return use_any_server(address_, count, context_.stop, [this](Session session) { open_on(std::move(session)); });
      } catch (const Error& error) {
        // A server that never answered is more likely mistyped than away.
        const auto limit = has_connected_ ? context_.options.retry_for
                                          : context_.options.retry_for.value_or(std::chrono::milliseconds(0));
        if (error.kind() != ErrorKind::kConnection || outage.has_lasted(limit)) throw;
        if (outage.should_report(error.what())) context_.warnings.warn(std::string(error.what()) + "; reconnecting");
        outage.note_failed_try();
      }
    }
  }

  EventSource& events() override { return *follower_; }
  Window& window() override { return window_; }
  EarlierLog& earlier_log() override { return *this; }
  SchemaFallback* fallback() override { return this; }
  [[nodiscard]] std::optional<bool> lower_case_table_names() const override { return lower_case_table_names_; }

  [[nodiscard]] bool starts_by_gtid() const override { return has_gtids_; }

  // A set with holes lets transactions through among those that it holds. All of those lie before the first head.
  [[nodiscard]] bool may_have_skipped_ddl() const override {
    const LogCursor& cursor = follower_->cursor();
    return cursor.transaction().follows_a_skip && cursor.transaction_count() > 1 &&
           std::holds_alternative<GtidSet>(from_) && (!catalog_ || here() < catalog_->head());
  }

  void tend() override {
    // A heartbeat shows that no transaction before that time is left to come.
    const auto* from = std::get_if<AtTime>(&from_);
    if (from != nullptr && !window_.has_opened() && is_heartbeat(follower_->cursor().event().type) &&
        now_micros() + server_clock_lead_micros_ > from->micros + kSecond &&
        follower_->cursor().position() >= first_head_) {
      window_.open();
    }
    if (!ends_at_head_from_micros_ || window_.knows_head() || now_micros() < *ends_at_head_from_micros_) return;
    // Until it has rejoined, a resumed stream's position may be another server's.
    if (context_.resumes_at && follower_->problem()) return;
    try {
      window_.close_at(follower_->server().connect().head());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnection) throw;
      ends_at_head_from_micros_ = now_micros() + kSecond;
    }
  }

  void recover(const Error& error) override { follower_->repeat_transaction(error); }

  [[nodiscard]] Place place() const override {
    Place place = follower_->place();
    place.uses_gtids = has_gtids_;
    return place;
  }
  [[nodiscard]] std::optional<std::string> outage() const override { return follower_->problem(); }
  [[nodiscard]] std::string server_name() const override { return follower_->server().endpoint.to_string(); }

  CatalogHere catalog_here() override {
    if (!catalog_) read_catalog();
    CatalogHere here{catalog_->catalog()};
    const Place from = place();
    // A given set may have holes, which only a scan of the whole log shows.
    const GtidSet* const seen = from.history.has_last ? nullptr : std::get_if<GtidSet>(&from_);
    const DumpStart start = from.skips_until && seen == nullptr ? DumpStart(from.history.gtids) : from.position;
    std::optional<Position> first_unseen;
    scan_log(follower_->server(), start, catalog_->head(), [&](const LogCursor& cursor) {
      const TransactionHead& transaction = cursor.transaction();
      const bool is_seen = seen != nullptr && transaction.gtid && seen->contains(*transaction.gtid);
      if (!is_seen && !first_unseen && cursor.starts_transaction()) first_unseen = transaction.start;
      const std::optional<Statement> ddl = ddl_at(cursor, lower_case_table_names_);
      if (!ddl) return;
      if (is_seen) return refuse_behind_a_hole(*ddl, transaction.start, first_unseen);
      here.catalog.forget(*ddl, "the stream began before DDL on it");
      here.grows_at = catalog_->head();
    });
    return here;
  }

 private:
  static constexpr std::int64_t kSecond = 1'000'000;

  void open_on(Session session) {
    const StreamOptions& options = context_.options;
    has_connected_ = true;
    const ServerLink server = link_to(session, address_, context_.stop);
    lower_case_table_names_ = session.settings().lower_case_table_names;
    filter_ = lower_case_table_names_ ? options.filter.ignoring_case() : options.filter;
    has_gtids_ = session.settings().gtids;
    warn_of_settings(session);
    require_reachable(session, window_.until());
    if (std::holds_alternative<AtTime>(from_) || std::holds_alternative<AtTime>(window_.until())) {
      server_clock_lead_micros_ = session.clock_micros() - now_micros();
      first_head_ = session.head();
    }
    if (const auto* time = std::get_if<AtTime>(&window_.until())) {
      // A second more, since both clocks are read in seconds.
      ends_at_head_from_micros_ = time->micros + kSecond - server_clock_lead_micros_;
    }
    const bool ends_at_head = std::holds_alternative<AtHead>(window_.until());
    if (ends_at_head) ends_at_head_from_micros_ = 0;
    if (context_.resumes_at) {
      follower_.emplace(server, *context_.resumes_at, follower_options());
      return notify(fmt::format("resuming behind {}", context_.resumes_at->to_string()));
    }

    std::optional<DumpStart> start;
    if (!std::holds_alternative<AtHead>(from_)) start = find_start(session, server, from_);
    // A stream that follows reads it now: by the time that a row needs it, DDL may have made it useless. A replay up to
    // the head often finds its tables in the log, and waits.
    catalog_.reset();
    if (!start || !ends_at_head) catalog_.emplace(session, server, wanted_databases());
    has_scanned_ = false;
    if (!start) start = catalog_->gtids() ? DumpStart(*catalog_->gtids()) : catalog_->head();
    if (ends_at_head) window_.close_at(catalog_ ? catalog_->head() : session.head());

    // Another server may hold those in its log, and would send them after a failover.
    const GtidSet unlogged =
        has_gtids_ && !std::holds_alternative<GtidSet>(from_) ? session.history().unlogged : GtidSet();
    follower_.emplace(std::move(session), server, *start, follower_options());
    follower_->cursor().assume_unlogged(unlogged);
    std::string where = options.from;
    if (std::holds_alternative<AtHead>(from_)) where = catalog_->head().to_string();
    if (std::holds_alternative<Unbounded>(from_)) where = std::get<Position>(*start).to_string();
    if (const auto* time = std::get_if<AtTime>(&from_)) where = time_text(time->micros);
    notify(fmt::format("streaming from {} on {}", where, server.endpoint.to_string()));
  }

  ServerFollower::Options follower_options() {
    const StreamOptions& options = context_.options;
    return {
        .replica = {options.server_id != 0 ? options.server_id : random_server_id(), options.with_sql},
        .retry_for = options.retry_for,
        .may_change_server = [this] { return !window_.needs_this_server(); },
        .on_server_change = [this](const Position& reached) { leave_server(reached); },
        .on_warning = options.on_warning,
        .on_notice = options.on_notice,
    };
  }

  void read_catalog() {
    Session session = follower_->server().connect();
    catalog_.emplace(session, follower_->server(), wanted_databases());
    has_scanned_ = false;
  }

  void warn_of_settings(Session& session) {
    const ServerSettings& settings = session.settings();
    if (settings.binlog_format != "ROW" && context_.warnings.is_new("binlog_format")) {
      context_.warnings.warn(
          fmt::format("{}: binlog_format is {}, which logs some changes without their rows; run SET "
                      "GLOBAL binlog_format = 'ROW' and see rowtap check",
                      session.name(), settings.binlog_format));
    }
  }

  void notify(const std::string& message) const {
    if (context_.options.on_notice) context_.options.on_notice(message);
  }

  [[nodiscard]] ProvenCatalog::DatabaseFilter wanted_databases() const {
    return [this](const std::string& database) { return filter_.wants_database(database); };
  }

  [[nodiscard]] const Position& here() const { return follower_->cursor().transaction().start; }

  void leave_server(const Position& reached) {
    window_.close_at(std::nullopt);
    fresh_.reset();
    if (catalog_ && reached >= catalog_->head()) {
      catalog_->leave_behind();
    } else {
      catalog_.reset();
    }
  }

  void scan_for_ddl(ProvenCatalog& catalog) {
    if (compare_log_names(here().file, catalog.head().file) < 0) {
      notify(fmt::format("looking for DDL from {} to {} before relying on the server's present tables",
                         here().to_string(), catalog.head().to_string()));
    }
    scan_log(follower_->server(), here(), catalog.head(),
             [&](const LogCursor& cursor) { catalog.later_ddl().note(cursor, cursor.transaction().start); });
  }

  std::string supply(const ObjectName& name, Catalog& catalog, bool rows_depend_on_it) override {
    const ServerLink& server = follower_->server();
    if (!catalog_) read_catalog();
    if (!has_scanned_) scan_for_ddl(*catalog_);
    has_scanned_ = true;
    std::string obstacle = catalog_->supply(name, here(), catalog);
    if (obstacle.empty() || !rows_depend_on_it || !catalog_->later_ddl().obstacle(name, here()).empty())
      return obstacle;

    // DDL that was not understood, or a table from a database that was not read: the server may know by now.
    // An account may see only a few of many busy tables, so an answer that still holds is not asked for again at once.
    const bool still_holds =
        fresh_ && (here() < fresh_->head() || (fresh_->catalog().knows(name) && now_micros() < fresh_until_micros_));
    if (!still_holds) {
      Session session = server.connect();
      ProvenCatalog fresh(session, server, wanted_databases());
      scan_for_ddl(fresh);
      fresh_ = std::move(fresh);
      fresh_until_micros_ = now_micros() + 60 * kSecond;
    }
    return fresh_->supply(name, here(), catalog);
  }

  void notice(const Statement& statement) override {
    for (std::optional<ProvenCatalog>* proven : {&catalog_, &fresh_}) {
      if (*proven && here() >= (*proven)->head()) (*proven)->forget(statement);
    }
  }

  bool read(std::size_t files_back, const std::function<void(const LogCursor&)>& visit) override {
    const std::vector<BinlogFile> files = list_binlogs(follower_->server().connect().connection());
    const auto current = std::ranges::find(files, here().file, &BinlogFile::name);
    if (current == files.end() || static_cast<std::size_t>(current - files.begin()) < files_back) return false;
    const auto file = current - static_cast<std::ptrdiff_t>(files_back);
    scan_log(follower_->server(), Position{file->name}, files_back == 0 ? here() : Position{std::next(file)->name},
             visit);
    return true;
  }

  ServerAddress address_;
  StreamContext& context_;
  Bound from_;
  Window window_;
  bool has_connected_ = false;
  bool has_gtids_ = false;
  bool lower_case_table_names_ = false;
  TableFilter filter_;
  // When, by this machine's clock, the head of the log becomes the end of the stream.
  std::optional<std::int64_t> ends_at_head_from_micros_;
  // These two are known if a bound is a time.
  std::int64_t server_clock_lead_micros_ = 0;
  Position first_head_;
  std::optional<ProvenCatalog> catalog_;
  bool has_scanned_ = false;
  std::optional<ProvenCatalog> fresh_;
  std::int64_t fresh_until_micros_ = 0;
  std::optional<ServerFollower> follower_;
};

}  // namespace

std::unique_ptr<Origin> make_server_origin(ServerAddress server, StreamContext& context) {
  return std::make_unique<ServerOrigin>(std::move(server), context);
}

}  // namespace rowtap
