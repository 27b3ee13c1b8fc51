#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/warnings.h"
#include "capture/raw_transaction.h"
#include "capture/row_reader.h"
#include "rowtap/change.h"

namespace rowtap {

// Turns a committed transaction into batches of changes, in bounded memory.
class TransactionDecoder {
 public:
  // Says whether a change is delivered, and may alter it. It is asked before `last` is settled, and may be asked twice.
  using Admit = std::function<bool(Change&)>;

  // `warnings` must outlive the decoder.
  explicit TransactionDecoder(Warnings& warnings, Admit admit = {});
  TransactionDecoder(const TransactionDecoder&) = delete;
  TransactionDecoder& operator=(const TransactionDecoder&) = delete;

  // See RowReader.
  void keep_stored_bytes() noexcept { reader_.keep_stored_bytes(); }

  // Returns the first batch, having made sure that all the others can be decoded: a transaction is delivered whole, or
  // throws here. Both arguments must stay as they are until the last batch has been used.
  std::span<const Change> start(RawTransaction& raw, const Transaction& transaction);
  [[nodiscard]] bool has_more() const noexcept { return changes_left_ > 0; }
  // Ends the life of the batch before.
  std::span<const Change> next_batch();
  // Gives up the batches that are left.
  void drop() noexcept { changes_left_ = 0; }

 private:
  void rewind();
  void fill();
  bool next_record();
  void start_rows(ByteReader payload);
  void add_statement(ByteReader payload);
  void add_rows();
  [[nodiscard]] bool is_full() const noexcept;
  [[nodiscard]] bool is_exhausted() const noexcept;
  std::span<const Change> deliver();

  Warnings* warnings_;
  Admit admit_;
  RawTransaction* raw_ = nullptr;
  // What the changes of the current rows event have in common.
  Change blank_;

  std::uint64_t spool_offset_ = 0;
  ByteReader records_;
  Record record_;
  RowCursor rows_;
  std::uint32_t row_index_ = 0;
  std::uint64_t seq_ = 0;
  std::string_view rows_query_;
  // The statement's rows may go on behind the piece of the spool that held it.
  std::string carried_rows_query_;
  std::string default_database_;
  std::uint64_t changes_left_ = 0;

  std::vector<Change> changes_;
  // Never grows, so that rows can point into it.
  std::vector<Value> values_;
  std::size_t values_used_ = 0;
  Arena arena_;
  RowReader reader_;
};

}  // namespace rowtap
