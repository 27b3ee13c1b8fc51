#pragma once

#include <deque>
#include <optional>
#include <string>

#include "base/file.h"
#include "base/warnings.h"
#include "mysql/binary_result.h"
#include "snapshot/chunk.h"

namespace rowtap {

// A table without a key, read by one SELECT. The rows go to a temporary file first, so that a slow consumer can't
// prolong the read, which holds up DDL, and a broken read has delivered nothing.
class WholeRead {
 public:
  // `connection` is in a transaction, and must last until fill() has ended that.
  WholeRead(Connection& connection, const Chunk& described, std::size_t chunk_rows, std::size_t chunk_bytes);

  [[nodiscard]] std::optional<Failure> run(std::string_view sql) { return result_->run(sql); }

  // Takes one more chunk from the server.
  void fill();
  [[nodiscard]] bool is_filled() const noexcept { return !result_; }
  // Once it is filled, and until a chunk is the last.
  Chunk next();

 private:
  struct Piece {
    std::size_t count;
    std::size_t bytes;
  };

  Connection* connection_;
  std::optional<BinaryResult> result_;
  std::shared_ptr<const TablePlan> plan_;
  Timestamp time_;
  std::size_t chunk_rows_;
  std::size_t chunk_bytes_;

  File file_;
  std::deque<Piece> pieces_;
  std::uint64_t written_ = 0;
  std::uint64_t read_ = 0;
  // What follows the file's pieces.
  Chunk last_;
};

// Says what a table without a key costs.
void warn_if_keyless(const TablePlan& plan, Warnings& warnings);

[[noreturn]] void fail_reading_table(const Endpoint& endpoint, const ObjectName& name, const Failure& failure);

}  // namespace rowtap
