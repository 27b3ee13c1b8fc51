#pragma once

#include <map>
#include <string>
#include <string_view>

#include "mysql/connection.h"
#include "rowtap/check.h"

namespace rowtap {

// A server's global variables, and the way to change them on that version.
class Variables {
 public:
  explicit Variables(Connection& connection);

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  // Empty, or zero, if the server lacks the variable.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] double number(const std::string& name) const;

  // Adds to the finding's fix what sets the variable now and after a restart.
  void add_fix(Finding& finding, std::string_view name, std::string_view value) const;

  [[nodiscard]] ServerVersion version() const noexcept { return version_; }

 private:
  ServerVersion version_;
  std::map<std::string, std::string> values_;
};

}  // namespace rowtap
