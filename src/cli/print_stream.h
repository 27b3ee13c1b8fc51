#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string_view>

#include "rowtap/message_writer.h"
#include "rowtap/snapshot.h"
#include "rowtap/stream.h"

namespace rowtap::cli {

// Writes to standard output. False if nobody reads any more.
bool print_text(std::string_view text);
// So that a closed pipe ends a stream that has nothing to write.
bool reader_is_gone();

// Writes the stream to standard output until it ends, and returns true; or until the reader of that output goes away.
// Whatever the stream or the writer throws, what came before has been written.
// `stream` is read as a ChangeStream is, and `lines` is written as a MessageWriter is.
template <typename Stream, typename Writer>
bool print_stream(Stream& stream, Writer& lines) {
  using namespace std::chrono_literals;
  constexpr std::size_t kFlushBytes = std::size_t{64} << 10;
  const auto flush = [&lines] {
    const bool is_read = print_text(lines.text());
    lines.clear();
    return is_read;
  };
  const auto flush_if_it_throws = [&flush](const auto& work) {
    try {
      return work();
    } catch (...) {
      flush();
      throw;
    }
  };
  while (!stream.ended()) {
    // Lines wait for company only while more is ready.
    const auto changes = flush_if_it_throws([&] { return stream.read(lines.text().empty() ? 200ms : 0ms); });
    for (const Change& change : changes) {
      flush_if_it_throws([&] { lines.append(change); });
      if (lines.text().size() >= kFlushBytes && !flush()) return false;
    }
    if (changes.empty() && (lines.text().empty() ? reader_is_gone() : !flush())) return false;
  }
  return flush();
}

}  // namespace rowtap::cli
