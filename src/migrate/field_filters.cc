#include "migrate/field_filters.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/words.h"
#include "charset/name_case.h"
#include "migrate/settings.h"
#include "mysql/catalog_reader.h"

namespace rowtap {
namespace {

using Filters = std::map<std::string, FieldFilter>;

auto is_named(std::string_view name) {
  return [folded = lower_name(name)](const std::string& other) { return lower_name(other) == folded; };
}

// A later entry for a table replaces an earlier one.
void add_filters(Filters& filters, std::string_view list, bool keeps, std::vector<std::string>& notes) {
  for (const std::string_view entry : split_at(',', list)) {
    if (trimmed(entry).empty()) continue;
    const std::vector<std::string_view> parts = split_at(':', entry);
    const std::string name = trimmed(parts.front());
    const std::size_t dot = name.find('.');
    FieldFilter filter{name.substr(0, dot), name.substr(dot + 1), keeps};
    const std::string columns = parts.size() == 2 ? trimmed(parts.back()) : "";
    for (const std::string_view column : split_at('/', columns)) {
      if (!column.empty() && std::ranges::none_of(filter.columns, is_named(column)))
        filter.columns.emplace_back(column);
    }
    if (dot == std::string::npos || filter.database.empty() || filter.table.empty() || filter.columns.empty()) {
      notes.push_back(fmt::format("The field filter '{}' is not like db.table:a/b, and is ignored.", entry));
    } else {
      filters[lower_name(name)] = std::move(filter);
    }
  }
}

FieldFilter fitted(FieldFilter filter, const TableEntry& table, std::vector<std::string>& notes) {
  filter.database = table.name.database;
  filter.table = table.name.table;
  for (const std::size_t index : table.definition->primary_key()) {
    const std::string& key = table.definition->columns[index].name;
    if (std::ranges::any_of(filter.columns, is_named(key)) == filter.keeps) continue;
    if (filter.keeps) {
      filter.columns.push_back(key);
    } else {
      std::erase_if(filter.columns, is_named(key));
    }
    notes.push_back(
        fmt::format("Clients will see the column {} of {}.{}, which Canal hid: a pipe can't leave out part "
                    "of a key. To hide its values, list it in `hash`.",
                    key, filter.database, filter.table));
  }
  return filter;
}

}  // namespace

std::vector<FieldFilter> parse_field_filters(std::string_view white, std::string_view black,
                                             std::vector<std::string>& notes) {
  Filters by_table;
  // Canal heeds a table's black list only if it has no white one.
  add_filters(by_table, black, false, notes);
  add_filters(by_table, white, true, notes);
  std::vector<FieldFilter> filters;
  for (auto& [name, filter] : by_table) filters.push_back(std::move(filter));
  return filters;
}

void fit_field_filters(std::vector<FieldFilter>& filters, Connection& connection, std::vector<std::string>& notes) {
  if (filters.empty()) return;
  const Catalog catalog = read_catalog(connection, [&](const std::string& database) {
    return std::ranges::any_of(filters, is_named(database), &FieldFilter::database);
  });
  std::vector<FieldFilter> result;
  for (const FieldFilter& filter : filters) {
    const std::size_t earlier = result.size();
    catalog.for_each_table([&](const TableEntry& table) {
      if (table.definition && is_named(filter.database)(table.name.database) &&
          is_named(filter.table)(table.name.table)) {
        result.push_back(fitted(filter, table, notes));
      }
    });
    if (result.size() > earlier) continue;
    notes.push_back(fmt::format("The server shows no table {}.{}, so its field filter is kept as it is spelled.",
                                filter.database, filter.table));
    result.emplace_back(filter).lacks_table = true;
  }
  std::erase_if(result, [](const FieldFilter& filter) { return filter.columns.empty(); });
  filters = std::move(result);
}

}  // namespace rowtap
