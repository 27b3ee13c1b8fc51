#include <utility>

#include "base/fail.h"
#include "base/time_text.h"
#include "capture/transaction_decoder.h"
#include "rowtap/stream.h"
#include "source/origin.h"
#include "source/schema_dump.h"

namespace rowtap {

class ChangeStream::Impl {
 public:
  explicit Impl(StreamOptions options) : decoder_(context_.warnings) {
    context_.warnings = Warnings(options.on_warning);
    context_.options = std::move(options);
  }

  StreamContext& context() noexcept { return context_; }
  void set_origin(std::unique_ptr<Origin> origin) noexcept { origin_ = std::move(origin); }
  [[nodiscard]] bool ended() const noexcept { return ended_ && !decoder_.has_more(); }

  std::span<const Change> read(std::chrono::milliseconds wait) {
    if (ended()) return {};
    try {
      if (decoder_.has_more()) return decoder_.next_batch();
      if (!assembler_) open();
      return read_transaction(wait);
    } catch (const Stopped&) {
      ended_ = true;
      return {};
    } catch (...) {
      ended_ = true;
      decoder_.drop();
      throw;
    }
  }

  [[nodiscard]] std::string position() const {
    if (!assembler_) return {};
    if (const Window& window = origin_->window(); !window.has_opened()) {
      // The time may have been given as `10m ago`.
      const auto* time = std::get_if<AtTime>(&window.from());
      return time != nullptr ? time_text(time->micros) : context_.options.from;
    }
    const LogCursor& cursor = origin_->events().cursor();
    // A transaction is settled when its first changes go out.
    const bool steps_back = decoder_.has_more();
    if (cursor.history().is_located_by_gtids() && origin_->starts_by_gtid()) {
      const GtidSet gtids = steps_back ? cursor.history().gtids_before_last() : cursor.gtids();
      if (!gtids.empty()) return gtids_text(gtids);
    }
    const bool is_open = steps_back || cursor.in_transaction() || cursor.ends_transaction();
    const Position& position = is_open ? cursor.transaction().start : cursor.position();
    return position.file.empty() ? std::string() : position.to_string();
  }

 private:
  // How much of the log one read passes over before it lets the caller flush what it holds.
  static constexpr std::size_t kMostBytesPerRead = std::size_t{4} << 20;

  void open() {
    const StreamOptions& options = context_.options;
    const Bound from = parse_from(options.from);
    if (const auto* gtids = std::get_if<GtidSet>(&from); gtids != nullptr && gtids->lacks_a_beginning()) {
      context_.warnings.warn(
          "--from takes the set of all transactions already seen, so those before its first number will come too; "
          "write UUID:1-N to go on behind UUID:N");
    }
    origin_->open();
    schemas_.emplace(SchemaTracker::Options{.filter = options.filter,
                                            .positional = options.unknown_schema == UnknownSchema::kPositional,
                                            .lower_case_table_names = origin_->lower_case_table_names(),
                                            .fallback = origin_->fallback()},
                     context_.warnings);
    assembler_.emplace(Assembler::Options{.emit_statements = options.statements == Statements::kEmit,
                                          .with_sql = options.with_sql,
                                          .earlier_log = &origin_->earlier_log()},
                       *schemas_, context_.warnings);
    if (!options.schema_dump.empty()) dump_.emplace(options.schema_dump, *schemas_, context_.warnings);
  }

  std::span<const Change> read_transaction(std::chrono::milliseconds wait) {
    EventSource& source = origin_->events();
    LogCursor& cursor = source.cursor();
    Window& window = origin_->window();
    origin_->tend();
    for (std::size_t bytes = 0; bytes < kMostBytesPerRead && !ended_; bytes += cursor.event().body.size() + 64) {
      context_.stop.throw_if_raised();
      if (!cursor.in_transaction() && window.closes_after(cursor)) break;
      switch (source.next(wait)) {
        case EventSource::Status::kEvent:
          if (const auto changes = take_event(cursor, window); !changes.empty()) return changes;
          break;
        case EventSource::Status::kGap:
          schemas_->replace_catalog({});
          assembler_->forget_prepared();
          break;
        case EventSource::Status::kIdle:
          return {};
        case EventSource::Status::kEnd:
          if (cursor.in_transaction()) warn_of_cut(cursor.transaction().start);
          window.require_opened(cursor);
          ended_ = true;
          break;
      }
    }
    ended_ = ended_ || (!cursor.in_transaction() && window.closes_after(cursor));
    if (ended_ && !window.has_opened() && std::holds_alternative<Position>(window.from()) &&
        cursor.position() < std::get<Position>(window.from())) {
      context_.warnings.warn("--until comes before --from, so nothing is printed");
    }
    return {};
  }

  std::span<const Change> take_event(LogCursor& cursor, Window& window) {
    if (cursor.cut_off()) warn_of_cut(*cursor.cut_off());
    const bool is_wanted = window.admits(cursor);
    if ((cursor.starts_transaction() || cursor.ends_transaction()) && window.closes_before(cursor)) {
      ended_ = true;
      return {};
    }
    if (cursor.starts_transaction() && origin_->may_have_skipped_ddl()) schemas_->replace_catalog({});
    if (dump_) dump_->follow(cursor, is_wanted);

    bool commits = false;
    try {
      commits = assembler_->consume(cursor, is_wanted);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnection) throw;
      origin_->recover(error);
    }
    std::span<const Change> changes;
    if (commits && window.admits_commit(cursor))
      changes = decoder_.start(assembler_->committed(), assembler_->transaction());
    cursor.settle();
    return changes;
  }

  void warn_of_cut(const Position& start) const {
    context_.warnings.warn(
        fmt::format("{}: the log ends inside the transaction that starts here, which is left out", start.to_string()));
  }

  StreamContext context_;
  std::unique_ptr<Origin> origin_;
  std::optional<SchemaTracker> schemas_;
  std::optional<Assembler> assembler_;
  TransactionDecoder decoder_;
  std::optional<SchemaDump> dump_;
  bool ended_ = false;
};

std::chrono::milliseconds duration_from_text(const std::string& text) { return parse_duration(text); }

ChangeStream ChangeStream::from_server(ServerAddress server, StreamOptions options) {
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->set_origin(make_server_origin(std::move(server), impl->context()));
  return ChangeStream(std::move(impl));
}

ChangeStream ChangeStream::from_files(const std::vector<std::string>& paths, StreamOptions options,
                                      std::optional<ServerAddress> server) {
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->set_origin(make_file_origin(paths, std::move(server), impl->context()));
  return ChangeStream(std::move(impl));
}

ChangeStream::ChangeStream(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
ChangeStream::ChangeStream(ChangeStream&& other) noexcept = default;
ChangeStream& ChangeStream::operator=(ChangeStream&& other) noexcept = default;
ChangeStream::~ChangeStream() = default;

std::span<const Change> ChangeStream::read(std::chrono::milliseconds wait) { return impl_->read(wait); }

bool ChangeStream::ended() const noexcept { return impl_->ended(); }

void ChangeStream::stop() noexcept { impl_->context().stop.raise(); }

std::string ChangeStream::position() const { return impl_->position(); }

}  // namespace rowtap
