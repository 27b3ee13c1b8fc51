#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"
#include "sink/redis/key_pattern.h"
#include "sink/rule_tables.h"
#include "sink/table_loss.h"
#include "sink/template.h"

namespace rowtap::redis {

// [[pipe.NAME.rule]]
struct Rule {
  enum class Type : std::uint8_t { kString, kHash, kSet, kZset, kList, kStream, kPublish, kInvalidate };
  using Loss = TableLoss;
  using Effect = LossEffect;

  // As `type` spells it, which for those that store something is Redis's name too.
  [[nodiscard]] std::string_view type_name() const noexcept;
  // It passes changes on, where the others mirror rows.
  [[nodiscard]] bool is_log() const noexcept {
    return type == Type::kList || type == Type::kStream || type == Type::kPublish;
  }
  [[nodiscard]] bool carries_events() const noexcept { return is_log() && !value; }
  [[nodiscard]] bool is_row_hash() const noexcept { return type == Type::kHash && !field; }
  // A key holds one row, and is replaced whole.
  [[nodiscard]] bool has_key_per_row() const noexcept { return type == Type::kString || is_row_hash(); }
  [[nodiscard]] bool has_members() const noexcept { return type == Type::kSet || type == Type::kZset; }
  [[nodiscard]] bool stores() const noexcept { return type != Type::kPublish && type != Type::kInvalidate; }
  [[nodiscard]] Escaping key_escaping() const noexcept {
    // Invalidated keys are the application's, which knows nothing of escapes.
    return type == Type::kInvalidate ? Escaping::kNever : Escaping::kAlways;
  }
  [[nodiscard]] Effect effect_of(Loss loss) const noexcept { return effects[static_cast<std::size_t>(loss)]; }

  RuleTables tables;
  Type type = Type::kString;
  Template key;
  std::optional<Template> field;
  std::optional<Template> value;
  std::optional<Template> score;
  // As Redis takes them; empty if not set.
  std::string ttl_milliseconds;
  std::string max_length;
  // The list index that goes with max_length.
  std::string oldest_kept;
  LossEffects effects{};
  // Names the rule in messages.
  std::string name;
};

// A pipe's rules. Immutable.
class Rules {
 public:
  // Throws ErrorKind::kUsage.
  explicit Rules(Section& pipe);

  // Those that name the table, or else the default one. Without a table, those that name any in the database.
  [[nodiscard]] std::vector<const Rule*> for_table(std::string_view database, std::string_view table,
                                                   bool ignores_case) const;
  // Without the default one.
  [[nodiscard]] const std::vector<Rule>& configured() const noexcept { return rules_; }

 private:
  std::vector<Rule> rules_;
  Rule default_rule_;
};

}  // namespace rowtap::redis
