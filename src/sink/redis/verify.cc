#include "sink/redis/verify.h"

#include <algorithm>
#include <unordered_map>

#include "base/fail.h"
#include "base/words.h"
#include "sink/redis/table_rule.h"
#include "sink/redis/verify_listing.h"
#include "sink/redis/verify_repair.h"

namespace rowtap::redis {
namespace {

void require_logged(const Table& table, Row row, const std::vector<std::size_t>& columns) {
  const auto absent = std::ranges::find_if(columns, [row](std::size_t column) { return row[column].is_absent(); });
  if (absent == columns.end()) return;
  fail(ErrorKind::kUnsupported, "a row of {} was logged without the column {}; set binlog_row_image=FULL",
       printable(table.database + '.' + table.name), printable(table.columns[*absent].name));
}

class Verifier final : public SinkVerifier {
 public:
  Verifier(const Address& address, const Rules& rules, std::string checkpoint_key, SinkContext context)
      : address_(address), rules_(rules), key_(std::move(checkpoint_key)), context_(std::move(context)) {}

  void open(Notify on_skip) override {
    on_skip_ = std::move(on_skip);
    link_.emplace(address_, key_, context_);
    listing_.emplace(*link_, key_, context_.other_checkpoints, on_skip_);
    repair_.emplace(*link_, key_);
  }

  SinkStanding standing() override {
    link_->require_master();
    return standing_from(link_->call(key_, {"HGETALL", key_}), key_, link_->is_cluster());
  }

  bool add_table(const Table& table, bool ignores_case, bool is_compared) override {
    Binding& binding = bindings_[table.serial] = {};
    listing_->add_table(table);
    std::vector<TableRule> rules;
    try {
      rules = bind_rules(rules_, table, ignores_case);
    } catch (const Refusal& refusal) {
      binding.refusal = refusal;
      return is_compared;
    }
    for (TableRule& bound : rules) {
      const Rule& rule = bound.rule();
      const bool mirrors = rule.stores() && !rule.is_log();
      if (!mirrors) on_skip_(fmt::format("the {} rule for {}", rule.type_name(), printable(rule.key.text)));
      if (rule.is_log()) continue;
      KeyFamily family = KeyFamily::of(rule, table, bound.pattern());
      if (!mirrors || !is_compared) {
        listing_->add_rival(std::move(family));
        continue;
      }
      if (!rule.ttl_milliseconds.empty()) {
        on_skip_(fmt::format("missing keys like {}, which may have expired", printable(rule.key.text)));
      }
      listing_->add_own(rule, std::move(family));
      if (std::ranges::count(recipes_, &rule) == 0) recipes_.push_back(&rule);
      binding.rules.push_back(std::move(bound));
    }
    return !binding.rules.empty();
  }

  std::vector<SlotEntry> entries_of(const Table& table, Row row) override {
    const Binding& binding = bindings_.at(table.serial);
    if (binding.refusal) throw Refusal(*binding.refusal);
    std::vector<SlotEntry> entries;
    for (const TableRule& bound : binding.rules) {
      require_logged(table, row, bound.place_columns());
      require_logged(table, row, bound.content_columns());
      if (!bound.locate(row, entry_) || !bound.fill(table, row, entry_, json_)) continue;
      const Rule& rule = bound.rule();
      entries.push_back({.slot = slot_for(rule, entry_),
                         .content = content_of(rule, entry_),
                         .recipe = static_cast<int>(std::ranges::find(recipes_, &rule) - recipes_.begin()),
                         .may_expire = !rule.ttl_milliseconds.empty()});
    }
    return entries;
  }

  std::vector<Slot> slots_of(const Table& table, Row row) override {
    std::vector<Slot> slots;
    for (const TableRule& bound : bindings_.at(table.serial).rules) {
      require_logged(table, row, bound.place_columns());
      if (bound.locate(row, entry_)) slots.push_back(slot_for(bound.rule(), entry_));
    }
    return slots;
  }

  [[nodiscard]] std::string describe(const Slot& slot) const override { return describe_slot(slot); }

  void list(const std::function<void(const Slot&)>& visit, const std::function<void()>& between_pages) override {
    listing_->list(visit, between_pages);
  }

  void look(std::span<const Slot> slots,
            const std::function<void(std::size_t, Finding, std::string_view)>& visit) override {
    for (const Slot& slot : slots) append_look(link_->add(slot.key), slot);
    link_->run([&](std::size_t number, Reply reply, const Connection& node) {
      if (reply.is_error("WRONGTYPE")) return visit(number, Finding::kOtherKind, {});
      if (reply.is_error()) node.reject(reply);
      const std::optional<std::string> content = content_of(slots[number], std::move(reply));
      content ? visit(number, Finding::kPresent, *content) : visit(number, Finding::kAbsent, {});
    });
  }

  std::optional<SinkStanding> begin_repair(std::span<const Slot> slots) override { return repair_->begin(slots); }
  bool commit_repair(std::span<const Fix> fixes) override { return repair_->commit(fixes, recipes_); }

 private:
  struct Binding {
    // Those that are compared.
    std::vector<TableRule> rules;
    std::optional<Refusal> refusal;
  };

  const Address& address_;
  const Rules& rules_;
  std::string key_;
  SinkContext context_;
  Notify on_skip_;
  std::optional<VerifyLink> link_;
  std::optional<Listing> listing_;
  std::optional<Repair> repair_;

  // By the table's serial.
  std::unordered_map<std::uint64_t, Binding> bindings_;
  std::vector<const Rule*> recipes_;
  Entry entry_;
  JsonWriter json_;
};

}  // namespace

std::unique_ptr<SinkVerifier> make_verifier(const Address& address, const Rules& rules, std::string checkpoint_key,
                                            SinkContext context) {
  return std::make_unique<Verifier>(address, rules, std::move(checkpoint_key), std::move(context));
}

}  // namespace rowtap::redis
