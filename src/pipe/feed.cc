#include "pipe/feed.h"

#include <algorithm>
#include <filesystem>

#include "relay/relay_search.h"
#include "state/disk_file.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

// How long the source's log may stand still before a place that lies ahead of it is taken to the server.
constexpr auto kLongestStandstill = 2s;
constexpr auto kSearchInterval = 50ms;

RelayLimits own_limits(const SourceConfig& source) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20;
  return {.keep_bytes = 0, .most_bytes = std::min(source.relay.most_bytes, kMostBytes)};
}

Intake::Options catch_up_options(const PipeContext& context) {
  Intake::Options options{.source = context.source->config(), .is_catch_up = true};
  options.source.server_id = 0;
  options.source.schema_dump.clear();
  options.catalog_at = [relay = &context.source->relay()](const Place& place) {
    const std::optional<RelayPlace> end = relay->log.end();
    return end ? relay->history.catalog_at(place, *end) : std::nullopt;
  };
  return options;
}

SchemaName keep_schema(const PipeContext& context, Relay& relay, std::uint64_t version) {
  if (context.tenure == nullptr) return nullptr;
  return context.tenure->keep_schema(&relay == &context.source->relay() ? std::optional(version) : std::nullopt,
                                     [&] { return relay.history.catalog_of(version); });
}

Checkpoint checkpoint_at(const PipeContext& context, Relay& relay, const RelayPlace& at) {
  return {.place = at.place, .schema = keep_schema(context, relay, at.schema_version)};
}

}  // namespace

// It stays on the disk over a restart, as it may be all that knows the tables of that time.
class Feed::OwnLog {
 public:
  explicit OwnLog(PipeContext& context)
      : board_(context.catch_up_board),
        relay_(context.catch_up_path, own_limits(context.source->config()),
               [&context](const std::string& message) { context.warnings.warn(message); }),
        hold_(relay_.log, *context.bell) {}
  OwnLog(const OwnLog&) = delete;
  OwnLog& operator=(const OwnLog&) = delete;
  ~OwnLog() {
    intake_.reset();
    board_->set(RunState::kStarting);
  }

  void fill(Intake::Options options) { intake_.emplace(relay_, *board_, std::move(options)); }
  [[nodiscard]] Relay& relay() noexcept { return relay_; }
  [[nodiscard]] const RelayLog& log() const noexcept { return relay_.log; }
  [[nodiscard]] std::optional<Error> failure() const { return intake_ ? intake_->failure() : std::nullopt; }
  void keep_from(std::uint64_t segment) { hold_.keep_from(segment); }

 private:
  HealthBoard* board_;
  Relay relay_;
  RelayLog::Hold hold_;
  std::optional<Intake> intake_;
};

Checkpoint Feed::resolve(PipeContext& context, const std::string& from) {
  remove_path(context.catch_up_path);
  Relay* relay = &context.source->relay();
  std::optional<OwnLog> own_log;
  if (!from.empty()) {
    const Bound bound = parse_from(from);
    // Only the server knows its head and its oldest file.
    if (!std::holds_alternative<AtHead>(bound) && !std::holds_alternative<Unbounded>(bound)) {
      if (std::optional<RelayMark> mark = find_bound(relay->log, bound))
        return checkpoint_at(context, *relay, mark->at);
    }
    Intake::Options options = catch_up_options(context);
    options.source.from = from;
    options.source.schema_dump = context.config->schema_dump;
    own_log.emplace(context).fill(std::move(options));
    relay = &own_log->relay();
  }
  for (;; context.bell->wait(1s)) {
    if (const auto first = relay->log.segment_from(0)) return checkpoint_at(context, *relay, first->head.start);
    if (const std::optional<Error> failure = own_log ? own_log->failure() : std::nullopt) throw Error(*failure);
    context.stop.throw_if_raised();
  }
}

Feed::Feed(PipeContext& context, const Checkpoint& start, bool doubts_catalog)
    : context_(&context),
      main_log_(&context.source->relay().log),
      place_(start.place),
      schema_(context.tenure != nullptr ? start.schema : nullptr),
      doubts_catalog_(doubts_catalog) {
  if (doubts_catalog) {
    first_segment_ = main_log_->head().segment + 1;
    context.source->renew(true);
    catch_up();
    return;
  }
  if (std::error_code ignored; !std::filesystem::exists(context.catch_up_path, ignored)) return;
  own_log_ = std::make_unique<OwnLog>(context);
  std::optional<RelayMark> mark = find_place(own_log_->log(), place_).mark;
  if (!mark) {
    drop_own_log();
    return;
  }
  ++own_log_count_;
  // Why the pipe left the source's log is not known any more, so its older segments are not trusted.
  first_segment_ = main_log_->head().segment;
  read(own_log_->log(), std::move(*mark));
  if (!try_to_rejoin()) own_log_->fill(catch_up_options(context));
}

Feed::~Feed() = default;

RelayReader::Step Feed::next() {
  if (!reader_) seek();
  if (!reader_) return RelayReader::Step::kAtHead;
  if (own_log_ && reader_->is_between_transactions()) try_to_rejoin();
  // Asked first, since the intake may publish more before it fails.
  const std::optional<Error> failure = own_log_ ? own_log_->failure() : std::nullopt;
  try {
    const RelayReader::Step step = reader_->next();
    if (step == RelayReader::Step::kAtHead && failure) throw Error(*failure);
    return step;
  } catch (const RelayGap& gap) {
    leave_gap(gap);
    return RelayReader::Step::kBusy;
  }
}

std::chrono::milliseconds Feed::patience() const noexcept { return reader_ && !own_log_ ? 1s : 2 * kSearchInterval; }

SchemaName Feed::schema() {
  if (context_->tenure == nullptr || !reader_) return schema_;
  if (const std::uint64_t version = reader_->mark().at.schema_version; version != schema_version_) {
    schema_ = keep_schema(*context_, own_log_ ? own_log_->relay() : context_->source->relay(), version);
    schema_version_ = version;
  }
  return schema_;
}

std::optional<Feed::Spot> Feed::spot() const {
  if (!reader_) return std::nullopt;
  return Spot{reader_->mark().spot, own_log_ ? own_log_count_ : 0};
}

bool Feed::is_log_full() const {
  const RelayLog& log = own_log_ ? own_log_->log() : *main_log_;
  return log.is_at_cap() || log.is_disk_full();
}

void Feed::release(const Spot& spot) {
  if (has_spent_log_ && spot.own_log == 0) drop_own_log();
  if (own_log_ && spot.own_log == own_log_count_) own_log_->keep_from(spot.relay.segment);
}

void Feed::seek() {
  if (own_log_) {
    if (const std::optional<RelayLog::Segment> first = own_log_->log().segment_from(0)) {
      return read(own_log_->log(), start_of(*first));
    }
    if (const std::optional<Error> failure = own_log_->failure()) throw Error(*failure);
    try_to_rejoin();
    return;
  }
  const Clock::time_point now = Clock::now();
  if (now < next_search_) return;
  const RelaySpot head = main_log_->head();
  if (std::exchange(last_head_, head) != head) last_growth_ = now;
  RelayFinding finding = find_place(*main_log_, place_, first_segment_);
  next_search_ = Clock::now() + kSearchInterval;
  if (finding.mark) return read(*main_log_, std::move(*finding.mark));
  if (finding.gap) return leave_gap(*finding.gap);
  const bool may_yet_come = finding.is_ahead || head.segment == 0;
  if (!may_yet_come || now - last_growth_ > kLongestStandstill) catch_up();
}

void Feed::catch_up() {
  drop_own_log();
  context_->board->log(LogLevel::kInfo, "catching up from " + place_.to_string() + " on a connection of its own");
  Intake::Options options = catch_up_options(*context_);
  options.starts_at = place_;
  options.doubts_catalog = doubts_catalog_;
  // This node's history may not reach back so far.
  if (std::optional<Catalog> stored = schema_ ? context_->tenure->find_schema(*schema_) : std::nullopt) {
    options.catalog_at = [start = place_, known = std::move(stored), history = options.catalog_at](const Place& place) {
      return place == start ? known : history(place);
    };
  }
  if (doubts_catalog_ && !context_->config->schema_dump.empty()) {
    options.source.schema_dump = context_->config->schema_dump;
    options.catalog_at = nullptr;
  }
  own_log_ = std::make_unique<OwnLog>(*context_);
  ++own_log_count_;
  own_log_->fill(std::move(options));
}

bool Feed::try_to_rejoin() {
  const Clock::time_point start = Clock::now();
  if (start < next_search_) return false;
  std::optional<RelayMark> mark = find_place(*main_log_, place(), first_segment_).mark;
  // A search may read a whole segment, so it gets a tenth of the time at most.
  next_search_ = start + std::max<Clock::duration>(kSearchInterval, 10 * (Clock::now() - start));
  if (!mark) return false;
  read(*main_log_, std::move(*mark));
  own_log_.reset();
  // A client may take long to acknowledge, and the server purge its log meanwhile.
  has_spent_log_ = context_->outlet != nullptr;
  if (!has_spent_log_) drop_own_log();
  doubts_catalog_ = false;
  return true;
}

void Feed::read(const RelayLog& log, RelayMark mark) {
  const PipeConfig& pipe = *context_->config;
  schema_version_.reset();
  reader_ = std::make_unique<RelayReader>(
      log, std::move(mark),
      RelayChoice{TableFilter(pipe.include, pipe.exclude), pipe.unknown_schema, pipe.statements, pipe.with_sql,
                  std::bind_front(&SinkSettings::allows_table, pipe.sink)},
      context_->warnings);
}

void Feed::leave_gap(const RelayGap& gap) {
  schema();
  place_ = place();
  reader_.reset();
  if (!gap.damage.empty()) {
    const std::string problem = gap.damage + "; it is fetched again from the server";
    context_->board->count_error(problem);
    context_->warnings.warn(problem);
  }
  if (own_log_) return drop_own_log();
  first_segment_ = std::max(first_segment_, gap.next_segment);
  if (first_segment_ > main_log_->head().segment) context_->source->renew(false);
  next_search_ = {};
}

void Feed::drop_own_log() {
  own_log_.reset();
  has_spent_log_ = false;
  remove_path(context_->catch_up_path);
}

}  // namespace rowtap
