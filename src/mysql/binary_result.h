#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "mysql/connection.h"
#include "mysql/failure.h"

struct st_mysql_stmt;

namespace rowtap {

// The rows of one SELECT in the binary protocol, which unlike the text one doesn't round FLOAT. The connection must
// outlive it and is busy until the last row; destroying it earlier breaks the connection.
class BinaryResult {
 public:
  explicit BinaryResult(Connection& connection);
  BinaryResult(const BinaryResult&) = delete;
  BinaryResult& operator=(const BinaryResult&) = delete;
  ~BinaryResult();

  // To be called once. The rest holds only if it returns no failure.
  [[nodiscard]] std::optional<Failure> run(std::string_view sql);

  // For each field the bytes of its cells, or zero if they carry their length.
  [[nodiscard]] std::vector<std::uint8_t> cell_sizes() const;

  // Moves to the next row. False at the end, and at a failure().
  bool next();
  // A bitmap of nulls that starts at bit 2, then the other cells. It lasts until the next call.
  [[nodiscard]] Bytes row() const noexcept { return row_; }
  [[nodiscard]] const std::optional<Failure>& failure() const noexcept { return failure_; }

 private:
  Client* client_;
  st_mysql_stmt* statement_;
  bool has_more_ = false;
  Bytes row_;
  std::optional<Failure> failure_;
};

}  // namespace rowtap
