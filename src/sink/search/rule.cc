#include "sink/search/rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "charset/name_case.h"
#include "sink/search/client.h"
#include "sink/search/names.h"

namespace rowtap::search {
namespace {

void check_index(const Template& index) {
  std::string sample;
  for (const Template::Placeholder& placeholder : index.placeholders) sample += placeholder.lead + 'x';
  if (sample += index.tail; index_name(sample) != sample || !is_index_name(sample)) index.origin.fail(kIndexNameRules);
}

void check_id(const Template& id) {
  if (!id.depends_on_row()) id.origin.fail("it names no column, so every row would overwrite the last; add {pk}");
  if (std::ranges::any_of(id.placeholders, &Template::Placeholder::raw)) {
    id.origin.fail("with |raw, two rows could get one id; remove it");
  }
  id.require_separators();
}

// The keys that a pipe has for all its rules, and a rule for itself.
void read_shared_keys(Section& section, Rule& rule) {
  if (auto text = section.text("index")) check_index(rule.index = Template::parse(*text, section.origin("index")));
  if (auto text = section.text("id")) check_id(rule.id = Template::parse(*text, section.origin("id")));
  rule.id_is_unique = section.flag("id_is_unique").value_or(rule.id_is_unique && !section.has("id"));
  if (const auto word = section.choice("zero_dates", {"keep", "null"})) rule.nulls_zero_dates = word == "null";
  if (const auto text = section.text("index_settings")) {
    if (!Json::parse(*text, nullptr, false).is_object()) {
      section.fail("index_settings", R"(it must be a JSON object in a string, such as '{"number_of_shards": 3}')");
    }
    rule.index_settings = *text;
  }
  rule.effects = read_loss_effects(section, rule.effects);
}

std::vector<Override> read_overrides(Section& section) {
  std::vector<Override> overrides;
  for (const auto& entry : section.text_table("mapping")) {
    const auto& [column, text] = entry;
    const bool is_type = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    const Json mapping = is_type ? Json{{"type", text}} : Json::parse(text, nullptr, false);
    const std::string type = mapping.contains("type") ? text_of(mapping, "type") : "object";
    if (!mapping.is_object() || type.empty()) {
      section.fail("mapping", fmt::format("that of {} must be a type such as \"keyword\", or a JSON object in a string",
                                          printable(column)));
    }
    const auto is_same = [&](const Override& other) { return lower_name(other.column) == lower_name(entry.first); };
    if (std::ranges::any_of(overrides, is_same)) section.fail("mapping", printable(column) + " is there twice");
    overrides.push_back({column, type, mapping.dump()});
  }
  return overrides;
}

}  // namespace

Rules::Rules(Section& pipe)
    : default_{.name = "the default rule",
               .index = Template::parse("{db}.{table}", pipe.origin("sink")),
               .id = Template::parse("{pk}", pipe.origin("sink"))} {
  read_shared_keys(pipe, default_);
  for (Section& section : pipe.sections("rule")) {
    Rule& rule = configured_.emplace_back(default_);
    rule.name = section.origin().text;
    rule.tables = RuleTables::read(section);
    read_shared_keys(section, rule);
    rule.overrides = read_overrides(section);
    rule.overrides_origin = section.origin("mapping");
  }
}

std::vector<const Rule*> Rules::for_table(std::string_view database, std::string_view table, bool ignores_case) const {
  std::vector<const Rule*> found;
  for (const Rule& rule : configured_) {
    if (rule.tables.has(database, table, ignores_case)) found.push_back(&rule);
  }
  return found.empty() ? std::vector{&default_} : found;
}

}  // namespace rowtap::search
