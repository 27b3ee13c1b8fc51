#include "verify/scratch.h"

#include <sqlite3.h>

#include "base/fail.h"

namespace rowtap::verify {
namespace {

// It is never committed, so pages go to the file only when the cache is full.
constexpr const char* kSettings =
    "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -24576; BEGIN";

}  // namespace

Scratch::Scratch(const char* schema) : handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2("", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(result);
  for (const char* sql : {kSettings, schema}) check(sqlite3_exec(opened, sql, nullptr, nullptr, nullptr));
}

void Scratch::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  fail(ErrorKind::kIo, "the temporary file: {}; set TMPDIR to a directory that has room and can be written",
       sqlite3_errmsg(handle_.get()));
}

sqlite3_stmt* Scratch::prepared(const char* sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
  statements_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

bool Scratch::run(const char* sql, std::initializer_list<Argument> arguments,
                  const std::function<void(const Row&)>& visit) {
  const Statement statement(prepared(sql), sqlite3_reset);
  for (int index = 1; const Argument& argument : arguments) {
    if (const auto* bytes = std::get_if<std::string_view>(&argument)) {
      // A null pointer would be NULL.
      check(sqlite3_bind_blob64(statement.get(), index++, bytes->empty() ? "" : bytes->data(), bytes->size(), nullptr));
    } else {
      check(sqlite3_bind_int64(statement.get(), index++, std::get<std::int64_t>(argument)));
    }
  }
  for (bool has_row = false;; has_row = true) {
    const int result = sqlite3_step(statement.get());
    check(result);
    if (result != SQLITE_ROW) return has_row;
    if (visit) visit(Row(statement.get()));
  }
}

}  // namespace rowtap::verify
