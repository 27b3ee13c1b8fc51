#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowtap {

// Chooses tables by `db.table` patterns. `*` stands for any text, `db` alone means `db.*`, commas separate several
// patterns, and a backslash takes the next character literally.
//
// A table passes if it matches an include pattern, or there are none, and no exclude pattern. The server's own schemas
// pass only if an include pattern spells out their name. Immutable, so any thread may use it.
class TableFilter {
 public:
  TableFilter() = default;
  // Throws ErrorKind::kUsage.
  TableFilter(const std::vector<std::string>& include, const std::vector<std::string>& exclude);

  [[nodiscard]] bool wants_table(std::string_view database, std::string_view table) const;
  // Whether any table in it could pass.
  [[nodiscard]] bool wants_database(std::string_view database) const;

  // The include patterns, with an empty text for a part that has a wildcard.
  struct Name {
    std::string database;
    std::string table;
  };
  [[nodiscard]] std::vector<Name> included_names() const;

  // The filter for a server with lower_case_table_names.
  [[nodiscard]] TableFilter ignoring_case() const;

 private:
  // The literal pieces around the wildcards.
  using Glob = std::vector<std::string>;
  struct Pattern {
    Glob database;
    Glob table;
  };

  static std::vector<Pattern> parse(const std::vector<std::string>& texts);
  [[nodiscard]] std::string fold(std::string_view name) const;

  std::vector<Pattern> include_;
  std::vector<Pattern> exclude_;
  bool ignore_case_ = false;
};

// mysql, sys, information_schema or performance_schema.
bool is_system_database(std::string_view database) noexcept;

}  // namespace rowtap
