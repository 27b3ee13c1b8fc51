#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"
#include "sink/rule_tables.h"
#include "sink/table_loss.h"
#include "sink/template.h"

namespace rowtap::search {

// A column's mapping as the configuration gives it.
struct Override {
  std::string column;
  std::string type;
  // A JSON object.
  std::string mapping;
};

// [[pipe.NAME.rule]]
struct Rule {
  [[nodiscard]] LossEffect effect_of(TableLoss loss) const noexcept { return effects[static_cast<std::size_t>(loss)]; }

  // For messages.
  std::string name;
  RuleTables tables;
  Template index;
  Template id;
  // The user vouches for an id that lacks part of the primary key.
  bool id_is_unique = false;
  bool nulls_zero_dates = false;
  // A JSON object.
  std::string index_settings = "{}";
  std::vector<Override> overrides;
  SettingOrigin overrides_origin;
  LossEffects effects{};
};

// A pipe's rules. Immutable.
class Rules {
 public:
  // Throws ErrorKind::kUsage.
  explicit Rules(Section& pipe);

  // Those that name the table, or else the default one.
  [[nodiscard]] std::vector<const Rule*> for_table(std::string_view database, std::string_view table,
                                                   bool ignores_case) const;
  [[nodiscard]] const std::vector<Rule>& configured() const noexcept { return configured_; }

 private:
  Rule default_;
  std::vector<Rule> configured_;
};

}  // namespace rowtap::search
