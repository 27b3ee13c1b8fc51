#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "base/bytes.h"

struct sqlite3;
struct sqlite3_stmt;

namespace rowtap {

// Throws ErrorKind::kState for what a later release has stored.
void require_known_version(std::string_view what, std::uint64_t version, std::uint64_t newest);

// An SQLite file that this process alone uses, from one thread at a time. Damage is ErrorKind::kCorrupt, and all else
// that goes wrong kIo.
class Database {
 public:
  using Argument = std::variant<std::int64_t, std::string_view, Bytes>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) noexcept : statement_(statement) {}

    [[nodiscard]] std::int64_t number(int column) const;
    [[nodiscard]] std::string_view text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // A new file is set up by the statement `schema`, as that `version`.
  Database(std::string path, int version, std::string_view schema);

  void run(std::string_view sql, std::initializer_list<Argument> arguments = {},
           const std::function<void(const Row&)>& visit = {});
  // All of `work` or none. Unless it `survives_power_loss`, it survives only the end of the process.
  void transact(bool survives_power_loss, const std::function<void()>& work);

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  void check(int result) const;

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace rowtap
