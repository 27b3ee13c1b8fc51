#include "rowtap/filter.h"

#include <algorithm>

#include "base/fail.h"
#include "charset/name_case.h"

namespace rowtap {
namespace {

bool matches(const std::vector<std::string>& pieces, std::string_view name) {
  if (pieces.size() == 1) return name == pieces.front();
  if (!name.starts_with(pieces.front())) return false;
  name.remove_prefix(pieces.front().size());
  for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
    const std::size_t found = name.find(pieces[i]);
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + pieces[i].size());
  }
  return name.ends_with(pieces.back());
}

bool matches_everything(const std::vector<std::string>& pieces) {
  return pieces.size() > 1 && std::ranges::all_of(pieces, &std::string::empty);
}

// A wildcard does not reach the server's own schemas.
bool includes_database(const std::vector<std::string>& pieces, std::string_view database) {
  return matches(pieces, database) && (pieces.size() == 1 || !is_system_database(database));
}

}  // namespace

bool is_system_database(std::string_view database) noexcept {
  return database == "mysql" || database == "sys" || database == "information_schema" ||
         database == "performance_schema";
}

TableFilter::TableFilter(const std::vector<std::string>& include, const std::vector<std::string>& exclude)
    : include_(parse(include)), exclude_(parse(exclude)) {}

std::vector<TableFilter::Pattern> TableFilter::parse(const std::vector<std::string>& texts) {
  std::vector<Pattern> patterns;
  for (const std::string& text : texts) {
    const auto refuse = [&text] {
      fail(ErrorKind::kUsage,
           "'{}' is not a table pattern; write db.table, with * for any text and a backslash before a dot, comma or * "
           "that is part of a name (regular expressions are not accepted)",
           text);
    };
    std::vector<Glob> parts{{""}};
    const auto finish_pattern = [&] {
      if (parts.size() > 2 || std::ranges::count(parts, Glob{""}) > 0) refuse();
      patterns.push_back({parts[0], parts.size() == 2 ? parts[1] : Glob{"", ""}});
      parts = {{""}};
    };
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (text[i] == ',') {
        finish_pattern();
        while (i + 1 < text.size() && text[i + 1] == ' ') ++i;
      } else if (text[i] == '.') {
        parts.push_back({""});
      } else if (text[i] == '*') {
        parts.back().emplace_back();
      } else {
        if (text[i] == '\\' && ++i == text.size()) refuse();
        parts.back().back() += text[i];
      }
    }
    finish_pattern();
  }
  return patterns;
}

std::string TableFilter::fold(std::string_view name) const {
  return ignore_case_ ? lower_name(name) : std::string(name);
}

bool TableFilter::wants_table(std::string_view database, std::string_view table) const {
  const std::string database_name = fold(database);
  const std::string table_name = fold(table);
  const auto includes = [&](const Pattern& pattern) {
    return includes_database(pattern.database, database_name) && matches(pattern.table, table_name);
  };
  const auto excludes = [&](const Pattern& pattern) {
    return matches(pattern.database, database_name) && matches(pattern.table, table_name);
  };
  return (include_.empty() ? !is_system_database(database_name) : std::ranges::any_of(include_, includes)) &&
         std::ranges::none_of(exclude_, excludes);
}

bool TableFilter::wants_database(std::string_view database) const {
  const std::string name = fold(database);
  const auto includes = [&](const Pattern& pattern) { return includes_database(pattern.database, name); };
  const auto excludes = [&](const Pattern& pattern) {
    return matches(pattern.database, name) && matches_everything(pattern.table);
  };
  return (include_.empty() ? !is_system_database(name) : std::ranges::any_of(include_, includes)) &&
         std::ranges::none_of(exclude_, excludes);
}

std::vector<TableFilter::Name> TableFilter::included_names() const {
  std::vector<Name> names;
  const auto text_of = [](const Glob& glob) { return glob.size() == 1 ? glob.front() : std::string(); };
  for (const Pattern& pattern : include_) names.push_back({text_of(pattern.database), text_of(pattern.table)});
  return names;
}

TableFilter TableFilter::ignoring_case() const {
  TableFilter folded = *this;
  folded.ignore_case_ = true;
  for (auto* patterns : {&folded.include_, &folded.exclude_}) {
    for (Pattern& pattern : *patterns) {
      for (std::string& piece : pattern.database) piece = lower_name(piece);
      for (std::string& piece : pattern.table) piece = lower_name(piece);
    }
  }
  return folded;
}

}  // namespace rowtap
