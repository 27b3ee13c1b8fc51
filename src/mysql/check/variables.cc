#include "mysql/check/variables.h"

#include <fmt/core.h>

#include <charconv>

namespace rowtap {

Variables::Variables(Connection& connection) : version_(connection.version()) {
  connection.for_each_row("SHOW GLOBAL VARIABLES", [this](Connection::Cells cells) {
    if (cells.size() == 2) values_.emplace(cells[0].value_or(""), cells[1].value_or(""));
  });
}

std::string Variables::text(const std::string& name) const { return has(name) ? values_.at(name) : ""; }

double Variables::number(const std::string& name) const {
  const std::string digits = text(name);
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

void Variables::add_fix(Finding& finding, std::string_view name, std::string_view value) const {
  const bool persists = version_.is_mysql_from(80000);
  const bool numeric = !value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos;
  finding.statements.push_back(
      fmt::format("SET {0} {1} = {3}{2}{3}", persists ? "PERSIST" : "GLOBAL", name, value, numeric ? "" : "'"));
  if (!persists) finding.config_lines.push_back(fmt::format("{} = {}", name, value));
}

}  // namespace rowtap
