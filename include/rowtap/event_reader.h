#pragma once

#include <chrono>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowtap/error.h"
#include "rowtap/events.h"
#include "rowtap/row.h"
#include "rowtap/stream.h"
#include "rowtap/stream_iterator.h"

namespace rowtap {

// A binlog's events one at a time, with their rows decoded and named (docs/library.md). Rows that are rolled back or
// only prepared come too; BinlogClient has the committed ones. For one thread at a time, but for stop().
class EventReader {
 public:
  // These are as ChangeStream's, but take no `snapshot`. The filter leaves out table maps and rows, and nothing else.
  static EventReader from_server(ServerAddress server, StreamOptions options = {});
  static EventReader from_files(const std::vector<std::string>& paths, StreamOptions options = {},
                                std::optional<ServerAddress> server = {});

  EventReader(EventReader&& other) noexcept;
  EventReader& operator=(EventReader&& other) noexcept;
  ~EventReader();

  // Returns the next event, which lasts until the next call. Null if none came within about `wait`, now and then in
  // between, and at the end. Throws Error, and the stream has then ended.
  const events::Event* next(std::chrono::milliseconds wait = std::chrono::seconds(1));
  [[nodiscard]] bool ended() const noexcept;
  StreamIterator<EventReader, events::Event> begin() { return StreamIterator<EventReader, events::Event>(*this); }
  static std::default_sentinel_t end() noexcept { return {}; }

  // Ends the stream, also inside a transaction. For any thread, and for signal handlers.
  void stop() noexcept;

  // A value for StreamOptions::from that goes on behind the last transaction whose end was returned; empty until it
  // has opened.
  [[nodiscard]] std::string position() const;

 private:
  class Impl;
  explicit EventReader(std::unique_ptr<Impl> impl) noexcept;

  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap
