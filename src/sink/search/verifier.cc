#include <algorithm>
#include <unordered_map>

#include "base/fail.h"
#include "base/words.h"
#include "sink/search/bulk.h"
#include "sink/search/indexes.h"
#include "sink/search/mappings.h"
#include "sink/search/names.h"
#include "sink/search/register.h"
#include "sink/search/sources.h"

namespace rowtap::search {
namespace {

// A slot's key is the index, and its part the id.
DocumentName document_of(const Slot& slot) { return {slot.key, slot.part}; }
Slot slot_of(DocumentName name) { return {std::move(name.index), 0, std::move(name.id)}; }

class Verifier final : public SinkVerifier {
 public:
  Verifier(std::shared_ptr<const Settings> settings, SinkContext context)
      : settings_(std::move(settings)),
        context_(std::move(context)),
        client_(settings_->address, *context_.abort),
        checkpoint_(client_, settings_->checkpoint_index, settings_->checkpoint_key_of(context_.pipe)) {}

  void open(Notify on_skip) override { on_skip_ = std::move(on_skip); }

  SinkStanding standing() override {
    state_ = checkpoint_.read().value_or(PipeState());
    return {state_.position, state_.writer, !state_.sweeps.empty(),
            state_.versions.ceiling > state_.versions.confirmed};
  }

  bool add_table(const Table& table, bool ignores_case, bool is_compared) override {
    Binding& binding = bindings_[table.serial] = {};
    try {
      for (auto& plan : plan_documents(settings_->rules, table, ignores_case)) {
        binding.recipes.push_back(static_cast<int>(plans_.size()));
        plans_.push_back({std::move(plan), is_compared});
      }
    } catch (const Refusal& refusal) {
      binding.refusal = refusal;
    }
    return is_compared;
  }

  std::vector<SlotEntry> entries_of(const Table& table, Row row) override {
    const Binding& binding = bindings_.at(table.serial);
    if (binding.refusal) throw Refusal(*binding.refusal);
    if (std::ranges::any_of(row, &Value::is_absent)) {
      fail(ErrorKind::kUnsupported, "a row of {} was logged in part; set binlog_row_image=FULL",
           printable(table.database + '.' + table.name));
    }
    std::vector<SlotEntry> entries;
    for (const int recipe : binding.recipes) {
      Planned& planned = plans_[recipe];
      entries.push_back({slot_of(planned.plan->name_of(row)), planned.plan->source_of(row), recipe});
      planned.indexes.insert(entries.back().slot.key);
    }
    return entries;
  }

  std::vector<Slot> slots_of(const Table& table, Row row) override {
    std::vector<Slot> slots;
    try {
      for (const int recipe : bindings_.at(table.serial).recipes) {
        slots.push_back(slot_of(plans_[recipe].plan->name_of(row)));
      }
    } catch (const Refusal&) {
      slots.clear();  // The row has had no documents.
    }
    return slots;
  }

  [[nodiscard]] std::string describe(const Slot& slot) const override { return printable(document_of(slot).path()); }

  void list(const std::function<void(const Slot&)>& visit, const std::function<void()>& between_pages) override {
    for (const auto& entry : prefixes_by_index()) {
      scan_index(client_, entry.first, false, [&](const Json& hits) {
        for (const Json& hit : hits) {
          const std::string id = text_of(hit, "_id");
          const auto begins_it = [&](const std::string& prefix) { return id.starts_with(prefix); };
          if (std::ranges::any_of(entry.second, begins_it)) visit({entry.first, 0, id});
        }
        between_pages();
      });
    }
  }

  void look(std::span<const Slot> slots,
            const std::function<void(std::size_t, Finding, std::string_view)>& visit) override {
    std::vector<DocumentName> names;
    std::ranges::transform(slots, std::back_inserter(names), document_of);
    std::size_t index = 0;
    for (const std::optional<std::string>& source : read_sources(client_, names)) {
      visit(index++, source ? Finding::kPresent : Finding::kAbsent, source.value_or(""));
    }
  }

  std::optional<SinkStanding> begin_repair(std::span<const Slot> /*slots*/) override { return standing(); }

  // The fixes have the checkpoint's version, and so lose against all that the pipe writes behind it.
  bool commit_repair(std::span<const Fix> fixes) override {
    std::vector<Write> writes;
    for (const Fix& fix : fixes) {
      Write& write = writes.emplace_back(Write{document_of(fix.entry.slot), state_.versions.confirmed});
      if (fix.removes) continue;
      write.source = fix.entry.content;
      write.plan = plans_[fix.entry.recipe].plan;
      if (prepared_.emplace(fix.entry.recipe, write.name.index).second) prepare(*write.plan, write.name.index);
    }
    const std::vector<BulkOutcome::Conflict> conflicts = send(writes);
    if (conflicts.empty()) return true;
    // The pipe announces each version before it uses it, so one above all those is a stranger's.
    standing();
    std::vector<Write> again;
    for (const auto& [place, held] : conflicts) {
      if (held <= state_.versions.ceiling) continue;
      again.push_back(std::move(writes[place]));
      again.back().version = held;
    }
    return send(again).empty() && again.size() == conflicts.size();
  }

 private:
  struct Binding {
    std::vector<int> recipes;
    std::optional<Refusal> refusal;
  };
  struct Planned {
    std::shared_ptr<const DocumentPlan> plan;
    bool is_compared = false;
    // Those that its rows belong in.
    std::set<std::string> indexes;
  };

  [[nodiscard]] Holdings holdings_of(const Planned& planned) {
    const DocumentPlan& plan = *planned.plan;
    Holding holding = holding_of(plan.rule(), plan.database(), plan.table());
    std::set<std::string> indexes = planned.indexes;
    if (is_index_name(holding.index)) indexes.insert(holding.index);
    for (const Holding& recorded : state_.holdings) {
      if (recorded.table_name() == holding.table_name() && recorded.index_template == holding.index_template) {
        indexes.insert(recorded.index);
      }
    }
    Holdings holdings;
    for (const auto& [index, identity] : find_indexes(client_, indexes)) {
      holding.index = index;
      holding.identity = identity;
      holdings.push_back(holding);
    }
    return holdings;
  }

  // Where a document without a row is an extra one.
  std::map<std::string, std::set<std::string>> prefixes_by_index() {
    Holdings own;
    Holdings rivals;
    for (const Planned& planned : plans_) {
      std::ranges::move(holdings_of(planned), std::back_inserter(planned.is_compared ? own : rivals));
    }
    for (const Holding& recorded : state_.holdings) {
      const auto is_its_table = [&](const Holding& holding) { return holding.table_name() == recorded.table_name(); };
      if (std::ranges::none_of(own, is_its_table)) rivals.push_back(recorded);
    }
    for (ForeignHolding& foreign : checkpoint_.foreign_holdings()) rivals.push_back(std::move(foreign.holding));

    std::map<std::string, std::set<std::string>> prefixes;
    for (const Holding& holding : own) {
      const auto overlaps = [&](const Holding& rival) { return rival.overlaps(holding); };
      const auto is_other_name = [&](const Holding& other) { return other.index != holding.index && overlaps(other); };
      if (holding.index == checkpoint_.index() || std::ranges::any_of(rivals, overlaps) ||
          std::ranges::any_of(own, is_other_name)) {
        on_skip_(
            printable(fmt::format("extra documents of {} in {}, which can't be told from another table's or pipe's",
                                  holding.table_name(), holding.index)));
      } else {
        prefixes[holding.index].insert(holding.id_prefix);
      }
    }
    return prefixes;
  }

  void prepare(const DocumentPlan& plan, const std::string& index) {
    find_or_create_index(client_, index, plan.rule().index_settings);
    if (plan.rule().index.depends_on_row() && std::ranges::count(state_.holdings, index, &Holding::index) == 0) {
      context_.on_warning(printable(fmt::format(
          "the pipe has not written the index {}, so a TRUNCATE or DROP would miss it; rowtap pipe snapshot {} makes "
          "it known",
          index, context_.pipe)));
    }
    try {
      extend_mapping(client_, index, plan, context_.on_warning);
    } catch (const Refusal& refusal) {
      fail(ErrorKind::kSink, "{}", refusal.reason);
    }
  }

  // What is rejected stays different, and is reported as not repaired.
  std::vector<BulkOutcome::Conflict> send(const std::vector<Write>& writes) {
    BulkOutcome outcome = send_bulk(client_, writes, SIZE_MAX);
    for (const BulkOutcome::Rejection& rejection : outcome.rejections) {
      if (told_.insert(rejection.reason).second) context_.on_warning(rejection.reason);
    }
    return std::move(outcome.conflicts);
  }

  std::shared_ptr<const Settings> settings_;
  SinkContext context_;
  Client client_;
  CheckpointDocument checkpoint_;
  Notify on_skip_;
  // As last read.
  PipeState state_;
  // By Table::serial.
  std::unordered_map<std::uint64_t, Binding> bindings_;
  // By SlotEntry::recipe.
  std::vector<Planned> plans_;
  std::set<std::pair<int, std::string>> prepared_;
  std::set<std::string> told_;
};

}  // namespace

std::unique_ptr<SinkVerifier> make_verifier(std::shared_ptr<const Settings> settings, SinkContext context) {
  return std::make_unique<Verifier>(std::move(settings), std::move(context));
}

}  // namespace rowtap::search
