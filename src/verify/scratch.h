#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "state/database.h"

namespace rowtap::verify {

// An SQLite database in a nameless temporary file, with a cache of a fixed size. Failures throw ErrorKind::kIo.
class Scratch {
 public:
  // Text is stored and compared as bytes.
  using Argument = std::variant<std::int64_t, std::string_view>;
  using Row = Database::Row;

  explicit Scratch(const char* schema);

  // `sql` must be a literal, since its address finds the statement again. Returns whether it gave a row.
  bool run(const char* sql, std::initializer_list<Argument> arguments = {},
           const std::function<void(const Row&)>& visit = {});

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void check(int result) const;
  sqlite3_stmt* prepared(const char* sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<const char*, Statement> statements_;
};

}  // namespace rowtap::verify
