#include "schema/table_builder.h"

#include <algorithm>

#include "base/fail.h"
#include "schema/key_builder.h"

namespace rowtap {
namespace {

using Versioning = ColumnTraits::Versioning;

constexpr std::size_t kMaxColumns = 4096;

[[noreturn]] void fail_for_column(const std::string& name) {
  fail(ErrorKind::kSchema, "the known definition has no column '{}'", name);
}

// In one ALTER, the old names mean the table as it was, and AFTER means the new names.
class ColumnArranger {
 public:
  ColumnArranger(const TableDefinition& before, const TableChanges& changes, const std::string& charset,
                 const StatementContext& context)
      : before_(before), changes_(changes), charset_(charset), context_(context) {}

  // Fills in the columns of `after`, and returns for each old column its new index.
  ColumnMoves arrange(TableDefinition& after) {
    choose_specs();
    for (std::size_t index = 0; index < before_.columns.size(); ++index) carry_over(index);
    for (const ColumnSpec* spec : specs_) place(*spec);
    tweak_new_columns();

    ColumnMoves moves(before_.columns.size());
    for (Slot& slot : slots_) {
      const std::string& name = slot.tracked.column.name;
      if (after.column_index(name)) fail(ErrorKind::kSchema, "the known definition has a column '{}' already", name);
      if (slot.origin) moves[*slot.origin] = after.columns.size();
      append_column(after, std::move(slot.tracked));
    }
    return moves;
  }

 private:
  struct Slot {
    TrackedColumn tracked;
    std::optional<std::size_t> origin;
    const ColumnSpec* spec = nullptr;
  };

  void choose_specs() {
    if (changes_.columns.size() > kMaxColumns) fail(ErrorKind::kSchema, "it has too many columns");
    for (const ColumnSpec& spec : changes_.columns) {
      const auto is_namesake = [&](const ColumnSpec* other) { return same_name(other->name, spec.name); };
      const bool idle = spec.conditional &&
                        (spec.replaces ? !before_.column_index(*spec.replaces)
                                       : before_.column_index(spec.name) || std::ranges::any_of(specs_, is_namesake));
      if (!idle) specs_.push_back(&spec);
    }
    for (const Removal& removal : changes_.removals) {
      if (removal.kind == Removal::Kind::kColumn && !removal.if_exists && !before_.column_index(removal.name)) {
        fail_for_column(removal.name);
      }
    }
    for (const ColumnTweak& tweak : changes_.tweaks) {
      if (!tweak.if_exists || before_.column_index(tweak.column)) tweaks_.push_back(&tweak);
    }
  }

  [[nodiscard]] TrackedColumn build(ColumnSpec spec) const {
    // CONVERT TO overrides even a character set that the same statement names.
    if (changes_.convert_to && spec.type.charset != "binary") spec.type.charset = conversion_charset();
    TrackedColumn tracked = build_column(spec, charset_, context_);
    if (changes_.rendered) doubt_rendered_labels(tracked, context_.server);
    return tracked;
  }

  [[nodiscard]] const std::string& conversion_charset() const {
    return changes_.convert_to && !changes_.convert_to->empty() ? *changes_.convert_to : charset_;
  }

  void carry_over(std::size_t index) {
    const std::string& name = before_.columns[index].name;
    const auto drops_it = [&](const Removal& removal) {
      return removal.kind == Removal::Kind::kColumn && same_name(removal.name, name);
    };
    if (std::ranges::any_of(changes_.removals, drops_it)) return;

    const auto replacement = std::ranges::find_if(
        specs_, [&](const ColumnSpec* spec) { return spec->replaces && same_name(*spec->replaces, name); });
    if (replacement != specs_.end()) {
      slots_.push_back({build(**replacement), index, *replacement});
      return;
    }
    TrackedColumn tracked{before_.columns[index], before_.traits[index]};
    for (const DoubtfulLabel& doubtful : before_.doubtful_labels) {
      if (doubtful.column == index) tracked.doubtful_labels.push_back(doubtful.label);
    }
    if (changes_.convert_to) convert_column(tracked, conversion_charset(), context_.server);
    apply_tweaks(tracked.column, name);
    slots_.push_back({std::move(tracked), index});
  }

  void apply_tweaks(Column& column, const std::string& name) {
    std::erase_if(tweaks_, [&](const ColumnTweak* tweak) {
      if (!same_name(tweak->column, name)) return false;
      if (tweak->new_name) column.name = *tweak->new_name;
      if (tweak->invisible) column.invisible = *tweak->invisible;
      if (tweak->sets_default) column.default_literal = default_text(column, tweak->default_value, before_.flavor);
      return true;
    });
  }

  void tweak_new_columns() {
    for (Slot& slot : slots_) {
      if (slot.spec != nullptr) apply_tweaks(slot.tracked.column, slot.spec->name);
    }
    if (!tweaks_.empty()) fail_for_column(tweaks_.front()->column);
  }

  std::vector<Slot>::iterator find(const std::string& name) {
    const auto found =
        std::ranges::find_if(slots_, [&](const Slot& slot) { return same_name(slot.tracked.column.name, name); });
    if (found == slots_.end()) fail_for_column(name);
    return found;
  }

  void place(const ColumnSpec& spec) {
    Slot slot;
    if (const auto held = std::ranges::find(slots_, &spec, &Slot::spec); held != slots_.end()) {
      if (!spec.first && !spec.after) return;
      slot = std::move(*held);
      slots_.erase(held);
    } else {
      if (spec.replaces) {
        // MariaDB lets a statement redefine a column that it has just added.
        const auto added = find(spec.name);
        if (added->spec == nullptr || !context_.server.is_mariadb()) fail_for_column(*spec.replaces);
        slots_.erase(added);
      }
      slot = {build(spec), std::nullopt, &spec};
    }
    const auto where = spec.first ? slots_.begin() : spec.after ? find(*spec.after) + 1 : slots_.end();
    slots_.insert(where, std::move(slot));
  }

  const TableDefinition& before_;
  const TableChanges& changes_;
  const std::string& charset_;
  const StatementContext& context_;
  std::vector<const ColumnSpec*> specs_;
  std::vector<const ColumnTweak*> tweaks_;
  std::vector<Slot> slots_;
};

void alter_period(const TableDefinition& before, const TableChanges& changes, const ColumnMoves& moves,
                  TableDefinition& after) {
  const auto drops_it = [&](const Removal& removal) {
    return removal.kind == Removal::Kind::kPeriod && same_name(removal.name, before.period->name);
  };
  if (before.period && std::ranges::none_of(changes.removals, drops_it)) {
    after.period = before.period;
    for (std::string* name : {&after.period->start, &after.period->end}) {
      const auto index = before.column_index(*name);
      if (index && moves[*index]) *name = after.columns[*moves[*index]].name;
    }
  }
  if (changes.period && !(changes.period_if_not_exists && before.period)) after.period = changes.period;
  if (!after.period) return;
  for (const std::string& name : {after.period->start, after.period->end}) {
    const auto index = after.column_index(name);
    if (!index) fail_for_column(name);
    after.columns[*index].nullable = false;
  }
}

void add_generated_primary_key(TableDefinition& table, const StatementContext& context) {
  const bool wanted = context.generate_invisible_primary_key && table.kind == TableDefinition::Kind::kTable &&
                      (table.engine.empty() || table.engine == "innodb");
  if (!wanted || std::ranges::count(table.keys, Key::Kind::kPrimary, &Key::kind) > 0) return;
  const ColumnSpec column{.name = "my_row_id",
                          .type = {.type = ColumnType::kBigInt, .is_unsigned = true},
                          .invisible = true,
                          .first = true};
  const KeySpec key{.key = {.kind = Key::Kind::kPrimary, .parts = {{column.name}}}};
  table = alter_table(table, {.columns = {column}, .keys = {key}}, {}, context);
}

}  // namespace

void append_column(TableDefinition& table, TrackedColumn tracked) {
  std::vector<std::size_t>& doubtful = tracked.doubtful_labels;
  std::ranges::sort(doubtful);
  doubtful.erase(std::unique(doubtful.begin(), doubtful.end()), doubtful.end());
  for (const std::size_t label : doubtful) table.doubtful_labels.push_back({table.columns.size(), label});
  table.columns.push_back(std::move(tracked.column));
  table.traits.push_back(tracked.traits);
}

TableDefinition alter_table(const TableDefinition& before, const TableChanges& changes,
                            const std::string& database_charset, const StatementContext& context) {
  TableDefinition after;
  after.kind = before.kind;
  if (changes.sequence) {
    after.kind = *changes.sequence ? TableDefinition::Kind::kSequence : TableDefinition::Kind::kTable;
  }
  after.flavor = context.server.flavor;
  after.engine = changes.engine.value_or(before.engine);
  after.system_versioned = changes.system_versioned.value_or(before.system_versioned);
  const std::optional<std::string>& charset = changes.charset ? changes.charset : changes.convert_to;
  after.charset = !charset ? before.charset : charset->empty() ? database_charset : *charset;

  const ColumnMoves moves = ColumnArranger(before, changes, after.charset, context).arrange(after);
  if (after.columns.empty() && after.kind == TableDefinition::Kind::kTable) {
    fail(ErrorKind::kSchema, "it leaves no column");
  }
  const auto is_period_column = [](const ColumnTraits& traits) { return traits.versioning != Versioning::kNone; };
  if (!after.system_versioned && std::ranges::any_of(after.traits, is_period_column)) {
    fail(ErrorKind::kSchema, "it leaves a period column without system versioning");
  }
  alter_period(before, changes, moves, after);
  alter_keys(before, changes, moves, after);
  return after;
}

TableDefinition create_table(const CreateTable& create, const std::string& database_charset,
                             const StatementContext& context) {
  TableDefinition empty;
  empty.kind = create.kind;
  empty.flavor = context.server.flavor;
  if (create.kind == TableDefinition::Kind::kView) return empty;
  empty.charset = database_charset;
  empty.system_versioned = std::ranges::any_of(create.changes.columns, &ColumnSpec::with_system_versioning);
  TableDefinition table = alter_table(empty, create.changes, database_charset, context);
  add_generated_primary_key(table, context);
  return table;
}

TableDefinition copy_table(const TableDefinition& original, const StatementContext& context) {
  if (original.kind == TableDefinition::Kind::kView) fail(ErrorKind::kSchema, "it copies a view");
  return alter_table(original, {}, {}, context);
}

}  // namespace rowtap
