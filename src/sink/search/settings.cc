#include "sink/search/settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "change/column_lookup.h"
#include "sink/http_options.h"
#include "sink/search/document_plan.h"
#include "sink/search/names.h"
#include "sink/sinks.h"

namespace rowtap::search {
namespace {

constexpr std::string_view kCheckpointIndex = "rowtap-checkpoints";

class SearchSettings final : public SinkSettings {
 public:
  explicit SearchSettings(Settings settings) : settings_(std::make_shared<const Settings>(std::move(settings))) {}

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override {
    return make_sink(settings_, std::move(context));
  }

  [[nodiscard]] std::unique_ptr<SinkVerifier> make_verifier(const SinkContext& context) const override {
    return search::make_verifier(settings_, context);
  }

  [[nodiscard]] std::string target() const override {
    const Settings& settings = *settings_;
    if (settings.checkpoint_index == kCheckpointIndex && settings.checkpoint_key.empty()) return settings.address.name;
    return printable(
        fmt::format("{}#{}/{}", settings.address.name, settings.checkpoint_index, settings.checkpoint_key));
  }

  void check(const Table& table, bool ignores_case) const override {
    settings_->foreseen->add(table);
    for (const Rule* rule : settings_->rules.for_table(table.database, table.name, ignores_case)) {
      for (const Override& given : rule->overrides) {
        if (!column_index(table, given.column)) rule->overrides_origin.fail(lack_of_column(table, given.column));
      }
    }
    try {
      plan_documents(settings_->rules, table, ignores_case);
    } catch (const Refusal&) {
      // It is refused once it changes, so that it does not keep all other tables from starting.
    }
  }

  [[nodiscard]] std::vector<std::string> unmatched_rules(const std::vector<Table>& tables,
                                                         bool ignores_case) const override {
    std::vector<std::string> warnings;
    for (const Rule& rule : settings_->rules.configured()) {
      if (!rule.tables.has_any_of(tables, ignores_case)) {
        warnings.push_back(rule.name + ": no table of the pipe matches its `table` so far");
      }
    }
    return warnings;
  }

  [[nodiscard]] std::vector<CheckpointPlace> checkpoint_places(const std::string& pipe) const override {
    std::vector<CheckpointPlace> places;
    for (const HttpEndpoint& node : settings_->address.nodes) {
      const std::string authority = node.origin.substr(node.origin.find("//") + 2);
      const std::size_t colon = std::min(authority.rfind(':'), authority.size());
      places.push_back({plain_host(authority.substr(0, colon)) + authority.substr(colon) + node.resource,
                        settings_->checkpoint_index + '/' + settings_->checkpoint_key_of(pipe)});
    }
    return places;
  }

  [[nodiscard]] std::string needs_whole_rows(const Table& table, bool /*ignores_case*/) const override {
    return table.columns.size() > table.primary_key.size() ? "a document is written whole" : "";
  }

 private:
  std::shared_ptr<const Settings> settings_;
};

Settings read_settings(const std::string& url, Section& pipe) {
  Settings settings{Address::parse(url, pipe), Rules(pipe)};
  const std::string& index = settings.checkpoint_index =
      pipe.text("checkpoint_index").value_or(std::string(kCheckpointIndex));
  if (index != index_name(index) || !is_index_name(index)) pipe.fail("checkpoint_index", kIndexNameRules);
  if (const std::optional<std::string> key = pipe.text("checkpoint_key")) {
    if (key->starts_with('.') || document_id(*key, 0) != *key) {
      pipe.fail("checkpoint_key", "it must have 1 to 512 bytes, with no dot first");
    }
    settings.checkpoint_key = *key;
  }
  settings.batch_changes = pipe.integer("batch_changes", 1, 100'000).value_or(settings.batch_changes);
  settings.batch_bytes = read_batch_size(pipe, settings.batch_bytes);
  return settings;
}

}  // namespace
}  // namespace rowtap::search

namespace rowtap {

std::shared_ptr<const SinkSettings> read_search_sink(const std::string& url, Section& pipe) {
  return std::make_shared<search::SearchSettings>(search::read_settings(url, pipe));
}

}  // namespace rowtap
