#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>

#include "capture/transaction_decoder.h"
#include "inspect/log_reader.h"
#include "inspect/selection.h"
#include "schema/statement.h"

namespace rowtap {

// The changes of a LogReader, read as those of a ChangeStream are.
class ChangeReader {
 public:
  struct Options {
    // Null takes all. Must outlive the reader.
    Selection* selection = nullptr;
    // Values keep their stored bytes, and generated columns are marked wherever that can be found out.
    bool is_for_sql = false;
    // Asked about the transaction at the log's cursor: whether to pass over it unread, and whether to go on behind it
    // if its rows can't be read. Either may be empty, for no.
    std::function<bool()> skips;
    std::function<bool(const Error&)> forgives;
  };

  // `log` must outlive the reader.
  ChangeReader(LogReader& log, Options options);

  std::span<const Change> read(std::chrono::milliseconds wait = std::chrono::seconds(1));
  [[nodiscard]] bool ended() const noexcept { return ended_; }

  // The server and the sql_mode of the DDL that was read last.
  [[nodiscard]] StatementContext ddl_context() const;

 private:
  bool admit(Change& change);
  const Table& with_generated_columns(const Table& table);

  LogReader* log_;
  Options options_;
  TransactionDecoder decoder_;
  // By the serial of a table that only row metadata describes.
  std::unordered_map<std::uint64_t, Table> completed_tables_;
  bool ended_ = false;
};

}  // namespace rowtap
