#pragma once

#include <cstdint>
#include <string>

#include "base/buffer.h"
#include "canal/row_encoder.h"
#include "relay/relay_reader.h"
#include "rowtap/change.h"

namespace rowtap::canal {

// Writes the entries of one batch after another. An entry stays open for the other changes of its event.
class EntryWriter {
 public:
  explicit EntryWriter(TimeZone zone) noexcept : encoder_(std::move(zone)) {}

  // The entries that follow are of the transaction before which the reader stands.
  void enter_transaction(RelayReader& reader);
  // They are of a snapshot's chunk, which is put into the stream at `place`.
  void enter_chunk(const Transaction& read, const Place& place);

  // These close the open entry first.
  void add_begin();
  void add_end();
  void open(const Change& change);

  // Whether a change belongs to the open entry.
  [[nodiscard]] bool continues(const Change& change) const noexcept;
  void extend(const Change& change);
  void close();

  [[nodiscard]] bool is_open() const noexcept { return is_open_; }
  // Of the closed entries.
  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return entries_.size(); }
  Buffer take();

 private:
  struct Event {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::int64_t seconds = 0;
  };

  void start_header(const std::string& file, const Event& event);
  void add_rows_query(const Change& change);
  void finish_entry(std::int32_t entry_type);

  RowEncoder encoder_;
  Buffer entries_;
  std::size_t count_ = 0;
  std::size_t last_batch_bytes_ = 0;

  // The header's fields that all entries of the transaction share, encoded.
  std::string shared_fields_;
  std::string file_;
  std::string rows_file_;
  Event begin_;
  Event end_;
  std::uint32_t thread_id_ = 0;
  std::uint64_t xid_ = 0;
  std::string rows_query_;

  bool is_open_ = false;
  std::string header_;
  std::string fields_;
  Buffer rows_;
  std::uint64_t row_count_ = 0;
  // What tells the open entry's event from the next.
  Operation operation_ = Operation::kInsert;
  std::uint64_t table_serial_ = 0;
  std::uint64_t event_offset_ = 0;
  std::uint32_t row_index_ = 0;
  std::string statement_;
};

}  // namespace rowtap::canal
