#include "stream/position_text.h"

namespace rowtap {

std::string position_text(const Capture& capture, bool steps_back) {
  if (!capture.is_open()) return {};
  if (const Window& window = capture.origin().window(); !window.has_opened()) {
    // The time may have been given as `10m ago`.
    const auto* time = std::get_if<AtTime>(&window.from());
    return time != nullptr ? time_text(time->micros) : capture.context().options.from;
  }
  const LogCursor& cursor = capture.cursor();
  if (cursor.history().is_located_by_gtids() && capture.origin().starts_by_gtid()) {
    const GtidSet gtids = steps_back ? cursor.history().gtids_before_last() : cursor.gtids();
    if (!gtids.empty()) return gtids_text(gtids);
  }
  const bool is_open = steps_back || cursor.in_transaction() || cursor.ends_transaction();
  const Position& position = is_open ? cursor.transaction().start : cursor.position();
  return position.file.empty() ? std::string() : position.to_string();
}

}  // namespace rowtap
