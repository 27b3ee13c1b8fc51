#include "snapshot/merger.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.h"
#include "schema/ascii.h"
#include "snapshot/announcer.h"
#include "snapshot/table_copy.h"
#include "snapshot/table_list.h"
#include "source/outage.h"

namespace rowtap {

class SnapshotMerger::Impl {
 public:
  Impl(Options options, const StopSignal& stop, std::string_view progress)
      : options_(std::move(options)),
        warnings_(options_.on_warning),
        announcer_(options_.copy.listeners, warnings_),
        link_(options_.address, stop),
        throttle_(options_.copy.rows_per_second),
        requests_(parse_progress(progress)) {
    if (done() || !current().has_begun) return;
    scope_.emplace(options_.filter, current().request, current().ignores_case);
    if (current().table && !scope_->wants(current().table->name)) current().table.reset();
    std::erase_if(current().owed_tables, [this](const ObjectName& name) { return !scope_->wants(name); });
    if (current().table) open_table();
  }

  void request(SnapshotRequest request) {
    const TableScope checked(options_.filter, request, false);
    const auto is_same = [&](const RequestProgress& other) { return !other.has_begun && other.request == request; };
    if (std::ranges::none_of(requests_, is_same)) requests_.push_back({.request = std::move(request)});
    text_.reset();
  }

  void cancel() {
    while (!done()) finish_request();
    obstacle_.reset();
    outage_.reset();
  }

  void observe(std::span<const Change> changes) {
    if (!scope_) return;
    for (const Change& change : changes) {
      if (change.table == nullptr) {
        observe_statement(change);
      } else if (copy_ && is_current_table(*change.table) && copy_->follow(change)) {
        text_.reset();
      }
    }
  }

  SnapshotStep poll(const Place& delivered) {
    if (done()) return {.wait = std::chrono::seconds(1)};
    if (const auto pause = paused_until_ - Outage::Clock::now(); pause.count() > 0) {
      return {.wait = std::chrono::ceil<std::chrono::milliseconds>(pause)};
    }
    text_.reset();
    try {
      const SnapshotStep step = advance(delivered);
      obstacle_.reset();
      outage_.reset();
      return step;
    } catch (const NotYet& wait) {
      outage_.reset();
      wait_for(wait);
    } catch (const Error& error) {
      if (copy_) copy_->discard();
      link_.drop();
      if (error.kind() != ErrorKind::kConnection) throw;
      wait_to_reconnect(error);
    }
    return {};
  }

  [[nodiscard]] bool done() const noexcept { return requests_.empty(); }

  const std::string& progress() {
    if (!text_) text_ = progress_text(requests_);
    return *text_;
  }

 private:
  using Kind = SnapshotStep::Kind;

  RequestProgress& current() { return requests_.front(); }

  void wait_for(const NotYet& wait) {
    constexpr auto kQuietWait = std::chrono::seconds(1);
    constexpr auto kLongestPause = std::chrono::milliseconds(200);
    if (!obstacle_) obstacle_.emplace();
    if (obstacle_->has_lasted(options_.wait_for)) fail(ErrorKind::kServer, "{}; gave up waiting", wait.reason);
    obstacle_->note_failed_try();
    paused_until_ =
        Outage::Clock::now() + std::max(wait.least_pause, std::min(obstacle_->time_to_next_try(), kLongestPause));
    if (obstacle_->has_lasted(kQuietWait) && obstacle_->should_report(wait.reason)) {
      warnings_.warn("the snapshot waits: " + wait.reason);
    }
  }

  void wait_to_reconnect(const Error& error) {
    if (!outage_) outage_.emplace();
    if (outage_->has_lasted(options_.retry_for)) fail(error.kind(), "{}; gave up reconnecting", error.what());
    outage_->note_failed_try();
    paused_until_ = Outage::Clock::now() + outage_->time_to_next_try();
    if (outage_->should_report(error.what())) warnings_.warn(std::string(error.what()) + "; the snapshot reconnects");
  }

  bool is_same_name(std::string_view left, std::string_view right) {
    return left == right || (current().ignores_case && folded_name(left, true) == folded_name(right, true));
  }

  bool is_current_table(std::string_view database, std::string_view table) {
    const ObjectName& name = current().table->name;
    return is_same_name(table, name.table) && is_same_name(database, name.database);
  }

  bool is_current_table(const Table& table) {
    if (table.serial != last_serial_) last_was_current_ = is_current_table(table.database, table.name);
    last_serial_ = table.serial;
    return last_was_current_;
  }

  void observe_statement(const Change& change) {
    text_.reset();
    if (!change.new_table_name.empty()) {
      note_arrival({std::string(change.new_database), std::string(change.new_table_name)});
    } else if (!change.table_name.empty() && !change.drops) {
      note_ddl({std::string(change.database), std::string(change.table_name)}, change.sql);
    }
    if (!copy_) return;
    const ObjectName& name = current().table->name;
    const bool concerns_table =
        change.operation == Operation::kStatement
            ? change.sql.find(name.table) != std::string_view::npos
            : is_current_table(change.database, change.table_name.empty() ? name.table : change.table_name);
    if (concerns_table) copy_->follow_statement(change.sql);
  }

  // A listing misses a table that is just being rebuilt; see list_tables_again. A new one has all its rows in the
  // stream.
  void note_ddl(const ObjectName& name, std::string_view sql) {
    if (!known_ || !scope_->wants(name) || !known_->insert(name).second) return;
    const std::string words = to_lower(sql);
    const bool may_rebuild = words.find("alter") != std::string::npos || words.find("index") != std::string::npos;
    if (may_rebuild && !words.starts_with("create table")) note_arrival(name);
  }

  // A table that is renamed into place brings rows that the stream never had under that name.
  void note_arrival(const ObjectName& name) {
    if (!scope_->wants(name)) return;
    if (known_) known_->insert(name);
    if (copy_ && is_current_table(name.database, name.table)) {
      copy_->start_anew();
    } else if (name > current().passed) {
      waiting_.try_emplace(name, 0);
    } else {
      current().owed_tables.insert(name);
    }
  }

  SnapshotStep advance(const Place& delivered) {
    if (listing_mark_ && !listing_mark_->applies_to(delivered)) is_listed_ = false;
    if (!is_listed_) list(delivered);
    // A rename while they were listed may have hidden a table.
    if (listing_mark_ && !listing_mark_->is_passed_by(delivered)) return kAwaitingStream;
    listing_mark_.reset();
    if (!copy_ && !take_next_table()) {
      finish_tables();
      return {};
    }
    std::optional<SnapshotStep> step = copy_->poll(delivered);
    if (step) announce(*step);
    if (!step || step->kind == Kind::kTableComplete) finish_table();
    return step.value_or(SnapshotStep());
  }

  void list(const Place& delivered) {
    require_shown(link_, delivered);
    RequestProgress& progress = current();
    const bool ignores_case = link_.settings().lower_case_table_names;
    TableScope scope(options_.filter, progress.request, ignores_case);
    const std::vector<TableToCopy> tables =
        known_ ? list_tables_again(link_, scope)
               : list_tables(link_, scope, progress.has_begun || progress.request.may_match_nothing, warnings_);
    const bool is_first = !known_;
    listing_mark_ = take_mark(link_);
    if (is_first) {
      known_.emplace();
      waiting_.clear();
      waiting_rows_ = 0;
    }
    for (const TableToCopy& table : tables) {
      if (!known_->insert(table.name).second) continue;
      if (progress.table && progress.table->name == table.name) estimated_rows_ = table.estimated_rows;
      if (table.name > progress.passed) {
        waiting_[table.name] = table.estimated_rows;
        waiting_rows_ += table.estimated_rows;
      } else if (!is_first) {
        progress.owed_tables.insert(table.name);
      }
    }
    scope_ = std::move(scope);
    step_request_ = progress.request;
    progress.has_begun = is_listed_ = true;
    progress.ignores_case = ignores_case;
  }

  bool take_next_table() {
    RequestProgress& progress = current();
    estimated_rows_ = 0;
    if (!waiting_.empty()) {
      const auto next = waiting_.extract(waiting_.begin());
      estimated_rows_ = next.mapped();
      waiting_rows_ -= estimated_rows_;
      progress.passed = next.key();
      progress.table = TableProgress{.name = next.key()};
    } else if (!progress.owed_tables.empty()) {
      progress.table = TableProgress{.name = progress.owed_tables.extract(progress.owed_tables.begin()).value()};
    } else {
      return false;
    }
    open_table();
    return true;
  }

  void open_table() {
    CopyOptions options = options_.copy;
    options.where = current().request.where;
    copy_.emplace(TableCopy::Context{&link_, &throttle_, &warnings_, &*current().table}, options);
    last_serial_ = 0;
  }

  void announce(SnapshotStep& step) {
    if (step.kind == Kind::kWait) return;
    step.request = &step_request_;
    step_plan_ = copy_->plan();
    if (step.kind == Kind::kRows) return announcer_.rows(step.rows);
    if (step.kind == Kind::kTableComplete) return announcer_.table_complete(*step.table, step.row_count);
    step.start.estimated_rows = estimated_rows_;
    step.start.later_tables = waiting_.size() + current().owed_tables.size();
    step.start.estimated_later_rows = waiting_rows_;
    warn_if_keyless(*step_plan_, warnings_);
    announcer_.table_start(*step.table, step.start);
  }

  void finish_table() {
    copy_.reset();
    current().table.reset();
    ++tables_copied_;
  }

  void finish_tables() {
    if (!std::exchange(has_listed_again_, true)) {
      is_listed_ = false;
      return;
    }
    if (options_.on_notice) {
      options_.on_notice(
          fmt::format("the snapshot is complete: {} table{}", tables_copied_, tables_copied_ == 1 ? "" : "s"));
    }
    finish_request();
  }

  void finish_request() {
    copy_.reset();
    scope_.reset();
    waiting_.clear();
    listing_mark_.reset();
    known_.reset();
    is_listed_ = has_listed_again_ = false;
    tables_copied_ = 0;
    requests_.pop_front();
    text_.reset();
    link_.drop();
  }

  Options options_;
  Warnings warnings_;
  Announcer announcer_;
  ReadingLink link_;
  Throttle throttle_;
  SnapshotProgress requests_;
  std::optional<std::string> text_;
  // Since when it has waited for something on the server, and for a connection.
  std::optional<Outage> obstacle_;
  std::optional<Outage> outage_;
  Outage::Clock::time_point paused_until_;

  // Of the first request, once it has begun.
  std::optional<TableScope> scope_;
  bool is_listed_ = false;
  bool has_listed_again_ = false;
  // The tables that this process has seen in a listing or in DDL.
  std::optional<std::set<ObjectName>> known_;
  std::optional<LogMark> listing_mark_;
  // With their estimated rows.
  std::map<ObjectName, std::uint64_t> waiting_;
  std::uint64_t waiting_rows_ = 0;
  std::uint64_t tables_copied_ = 0;

  std::optional<TableCopy> copy_;
  std::uint64_t estimated_rows_ = 0;
  std::uint64_t last_serial_ = 0;
  bool last_was_current_ = false;

  // What the last step points to.
  SnapshotRequest step_request_;
  std::shared_ptr<const TablePlan> step_plan_;
};

SnapshotMerger::SnapshotMerger(Options options, const StopSignal& stop, std::string_view progress)
    : impl_(std::make_unique<Impl>(std::move(options), stop, progress)) {}
SnapshotMerger::~SnapshotMerger() = default;

void SnapshotMerger::request(SnapshotRequest request) { impl_->request(std::move(request)); }

void SnapshotMerger::cancel() { impl_->cancel(); }

void SnapshotMerger::observe(std::span<const Change> changes) { impl_->observe(changes); }

SnapshotStep SnapshotMerger::poll(const Place& delivered) { return impl_->poll(delivered); }

bool SnapshotMerger::done() const noexcept { return impl_->done(); }

const std::string& SnapshotMerger::progress() const { return impl_->progress(); }

}  // namespace rowtap
