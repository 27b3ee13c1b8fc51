#include "sink/redis/rule.h"

#include <algorithm>

#include "base/fail.h"

namespace rowtap::redis {
namespace {

using Type = Rule::Type;

constexpr std::array<std::string_view, 8> kTypeNames{"string", "hash",   "set",     "zset",
                                                     "list",   "stream", "publish", "invalidate"};
constexpr std::string_view kRowKey = "{db}:{table}:{pk}";
constexpr std::string_view kTableKey = "{db}:{table}";

class RuleReader {
 public:
  explicit RuleReader(Section& section) : section_(section) {}

  Rule read(const LossEffects& inherited) && {
    rule_.name = section_.origin().text;
    const std::string type =
        section_.choice("type", {"string", "hash", "set", "zset", "list", "stream", "publish", "invalidate"})
            .value_or("string");
    rule_.type = static_cast<Type>(std::ranges::find(kTypeNames, type) - kTypeNames.begin());
    rule_.tables = RuleTables::read(section_);
    read_templates();
    read_limits();
    rule_.effects = read_loss_effects(section_, inherited);
    for (const std::string_view setting : kLossSettings) {
      if (section_.text(setting)) require(!rule_.is_log(), setting);
    }
    // A misspelt key explains a missing one.
    section_.reject_unknown_keys();
    check_templates();
    return std::move(rule_);
  }

 private:
  void require(bool applies, std::string_view setting) const {
    if (!applies) section_.fail(setting, fmt::format("a rule of type {} has no use for it", rule_.type_name()));
  }

  std::optional<Template> read_template(std::string_view setting, bool applies, std::string_view otherwise = {}) {
    std::optional<std::string> text = section_.text(setting);
    if (text) require(applies, setting);
    if (!text && !otherwise.empty()) text = otherwise;
    return text ? std::optional(Template::parse(*text, section_.origin(setting))) : std::nullopt;
  }

  void read_templates() {
    const Type type = rule_.type;
    rule_.field =
        read_template("field", type == Type::kHash || type == Type::kStream, type == Type::kStream ? "event" : "");
    rule_.value = read_template("value", type != Type::kInvalidate, rule_.has_members() ? "{pk}" : "");
    rule_.score = read_template("score", type == Type::kZset);
    rule_.key = *read_template("key", true, rule_.has_key_per_row() || type == Type::kInvalidate ? kRowKey : kTableKey);
  }

  void read_limits() {
    if (const auto ttl = section_.duration("ttl")) {
      require(rule_.stores(), "ttl");
      if (ttl->count() < 1 || *ttl > std::chrono::years(100)) section_.fail("ttl", "it must be from 1ms to 100 years");
      rule_.ttl_milliseconds = std::to_string(ttl->count());
    }
    if (const auto length = section_.integer("max_length", 1, std::int64_t{1} << 32)) {
      require(rule_.type == Type::kList || rule_.type == Type::kStream, "max_length");
      rule_.max_length = std::to_string(*length);
      rule_.oldest_kept = std::to_string(-*length);
    }
  }

  void check_templates() const {
    if (rule_.key.text.empty()) section_.fail("key", "it is empty");
    if (rule_.is_row_hash() && rule_.value) section_.fail("value", "a hash takes a value only with a field");
    if (rule_.type == Type::kZset && !rule_.score) section_.fail("score", "a zset needs one, such as \"{price}\"");
    if (rule_.is_log() || rule_.type == Type::kInvalidate) return;

    const Template& part = rule_.has_members() ? *rule_.value : rule_.field ? *rule_.field : rule_.key;
    if (!rule_.key.depends_on_row() && !part.depends_on_row()) {
      part.origin.fail("it names no column, so every row would overwrite the last; add one, as in user:{id}");
    }
    rule_.key.require_separators();
    part.require_separators();
  }

  Section& section_;
  Rule rule_;
};

}  // namespace

std::string_view Rule::type_name() const noexcept { return kTypeNames[static_cast<std::size_t>(type)]; }

Rules::Rules(Section& pipe)
    : default_rule_{.key = Template::parse(std::string(kRowKey), pipe.origin("sink")),
                    .effects = read_loss_effects(pipe, {}),
                    .name = "the default rule"} {
  for (Section& section : pipe.sections("rule")) rules_.push_back(RuleReader(section).read(default_rule_.effects));
}

std::vector<const Rule*> Rules::for_table(std::string_view database, std::string_view table, bool ignores_case) const {
  std::vector<const Rule*> found;
  for (const Rule& rule : rules_) {
    const RuleTables& tables = rule.tables;
    if (table.empty() ? tables.has_any_in(database, ignores_case) : tables.has(database, table, ignores_case))
      found.push_back(&rule);
  }
  if (found.empty()) found.push_back(&default_rule_);
  return found;
}

}  // namespace rowtap::redis
