#include "rowtap/event_reader.h"

#include <utility>

#include "base/fail.h"
#include "binlog/fail_at.h"
#include "binlog/payload_reader.h"
#include "stream/event_translator.h"
#include "stream/position_text.h"

namespace rowtap {
namespace {

// How many events one call passes over before it returns to its caller.
constexpr int kMostEventsPerCall = 16384;

// The last event in a compressed transaction.
bool closes_payload(const events::Event& event) {
  const auto* query = event.as<events::Query>();
  return event.as<events::Xid>() != nullptr || event.as<events::XaPrepare>() != nullptr ||
         (query != nullptr && (query->sql == "COMMIT" || query->sql == "ROLLBACK" ||
                               query->sql.starts_with("XA COMMIT ") || query->sql.starts_with("XA ROLLBACK ")));
}

}  // namespace

// The capture follows the schema, the bounds and the server. The transactions that it gathers are not used.
class EventReader::Impl {
 public:
  explicit Impl(StreamOptions options) : capture(std::move(options)) {
    if (capture.context().options.snapshot) fail(ErrorKind::kUsage, "a snapshot has no events; use BinlogClient");
    // Statements, incidents and unknown events are events like any other here.
    capture.context().defers_refusals = true;
  }

  const events::Event* next(std::chrono::milliseconds wait) {
    if (ended) return nullptr;
    try {
      if (!capture.is_open()) {
        capture.open();
        translator_.emplace(capture.schemas(), capture.context().warnings);
      }
      capture.origin().tend();
      for (int count = 0; count < kMostEventsPerCall; ++count) {
        if (!is_in_payload_ && !step(wait)) break;
        if (is_wanted_ && translate()) return &event_;
      }
      return nullptr;
    } catch (const Stopped&) {
      ended = true;
      return nullptr;
    } catch (...) {
      ended = true;
      throw;
    }
  }

  Capture capture;
  bool ended = false;

 private:
  // False if no event came.
  bool step(std::chrono::milliseconds wait) {
    const LogCursor& cursor = capture.cursor();
    const bool was_open = capture.origin().window().has_opened();
    // Behind a rotation the cursor is in the next file, though the event is not.
    if (file_ != cursor.position().file) file_ = cursor.position().file;
    const Capture::Step step = capture.next(wait);
    ended = step == Capture::Step::kEnd;
    // An event during which the connection was lost will come again.
    if (ended || step == Capture::Step::kIdle || capture.origin().outage()) return false;
    if (cursor.event().type != EventType::kRotate && file_ != cursor.position().file) file_ = cursor.position().file;

    if (cursor.starts_transaction()) is_transaction_wanted_ = wants_transaction(was_open);
    const bool is_of_transaction = cursor.in_transaction() || cursor.ends_transaction();
    is_wanted_ = is_of_transaction ? is_transaction_wanted_ : is_behind_start(was_open);
    if (!is_wanted_ && !was_open && step == Capture::Step::kTransaction && capture.has_changes() &&
        std::holds_alternative<AtTime>(capture.origin().window().from()) && capture.origin().window().has_opened()) {
      fail(ErrorKind::kPosition,
           "this log tells only at its end that the transaction at {0} is the first; start at {0}",
           cursor.transaction().start.to_string());
    }
    is_in_payload_ = is_wanted_ && cursor.role() == EventRole::kPayload;
    is_part_new_ = true;
    return true;
  }

  // The window opens at the event that ends at `from`, which is not in it.
  [[nodiscard]] bool is_behind_start(bool was_open) const {
    const Window& window = capture.origin().window();
    const auto* from = std::get_if<Position>(&window.from());
    return window.has_opened() && (was_open || from == nullptr || capture.cursor().position() != *from);
  }

  [[nodiscard]] bool wants_transaction(bool was_open) const {
    const TransactionHead& head = capture.cursor().transaction();
    const Bound& from = capture.origin().window().from();
    if (head.beheaded) return false;
    if (const auto* gtids = std::get_if<GtidSet>(&from)) return !head.gtid || !gtids->contains(*head.gtid);
    const auto* time = std::get_if<AtTime>(&from);
    return is_behind_start(was_open) || (time != nullptr && commits_from(head, *time));
  }

  // False if there is nothing to hand out.
  bool translate() {
    const LogCursor& cursor = capture.cursor();
    event_.file = file_;
    event_.offset = cursor.event_offset();
    event_.size = cursor.event().size;
    event_.starts_transaction = cursor.starts_transaction() && is_part_new_;
    event_.is_from_payload = is_in_payload_;
    try {
      const std::optional<Event> logged = is_in_payload_ ? unpack() : cursor.event();
      if (!logged || !translator_->translate(*logged, cursor.format(), event_)) return false;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kConnection) throw;
      fail_at(file_, cursor.event_offset(), error);
    }
    event_.ends_transaction = event_.is_from_payload ? closes_payload(event_) : cursor.ends_transaction();
    if (event_.ends_transaction) capture.settle();
    return true;
  }

  std::optional<Event> unpack() {
    const LogCursor& cursor = capture.cursor();
    if (std::exchange(is_part_new_, false)) payload_.feed(cursor.event().body, cursor.is_first_part());
    std::optional<Event> event = payload_.next();
    is_in_payload_ = event.has_value();
    if (!event && !cursor.in_transaction()) payload_.finish();
    return event;
  }

  std::optional<EventTranslator> translator_;
  PayloadReader payload_;
  events::Event event_;
  std::string file_;
  bool is_transaction_wanted_ = false;
  bool is_wanted_ = false;
  // The cursor's event holds further ones.
  bool is_in_payload_ = false;
  bool is_part_new_ = false;
};

EventReader EventReader::from_server(ServerAddress server, StreamOptions options) {
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->capture.set_origin(make_server_origin(std::move(server), impl->capture.context()));
  return EventReader(std::move(impl));
}

EventReader EventReader::from_files(const std::vector<std::string>& paths, StreamOptions options,
                                    std::optional<ServerAddress> server) {
  auto impl = std::make_unique<Impl>(std::move(options));
  impl->capture.set_origin(make_file_origin(paths, std::move(server), impl->capture.context()));
  return EventReader(std::move(impl));
}

EventReader::EventReader(std::unique_ptr<Impl> impl) noexcept : impl_(std::move(impl)) {}
EventReader::EventReader(EventReader&& other) noexcept = default;
EventReader& EventReader::operator=(EventReader&& other) noexcept = default;
EventReader::~EventReader() = default;

const events::Event* EventReader::next(std::chrono::milliseconds wait) { return impl_->next(wait); }

bool EventReader::ended() const noexcept { return impl_->ended; }

void EventReader::stop() noexcept { impl_->capture.context().stop.raise(); }

std::string EventReader::position() const { return position_text(impl_->capture, false); }

}  // namespace rowtap
