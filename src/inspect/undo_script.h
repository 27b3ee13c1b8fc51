#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "format/sql/row_statement.h"
#include "inspect/reverse_spool.h"

namespace rowtap {

// The SQL that reverses changes, as one transaction that is committed only if every step found its row.
//
// Clients go on behind an error when they are told to, or when the script is pasted. So each step runs only if a
// variable shows that all before it took effect, and COMMIT is a prepared statement that depends on it too.
class UndoScript {
 public:
  // Takes row changes, oldest first, from a ChangeReader that is for SQL. False if there is nothing to reverse.
  // Throws ErrorKind::kUnsupported for a partial image.
  bool add(const Change& change, ServerVersion server);

  [[nodiscard]] std::uint64_t steps() const noexcept { return steps_; }
  [[nodiscard]] std::uint64_t transactions() const noexcept { return transactions_; }

  // Once, at the end. `write` returns false to stop.
  void print(const std::function<bool(std::string_view)>& write);

 private:
  void push_heading();
  void push_piece();

  sql::RowStatements statements_;
  ReverseSpool spool_;
  Buffer piece_;
  std::string condition_;
  std::uint64_t steps_ = 0;
  std::uint64_t transactions_ = 0;
  std::uint64_t transaction_serial_ = 0;
  // Of the transaction whose steps were added last. It goes into the spool behind them.
  std::string heading_;
  bool is_ascii_ = true;
};

}  // namespace rowtap
