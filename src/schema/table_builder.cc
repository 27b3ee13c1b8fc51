#include "schema/table_builder.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "base/utf8.h"
#include "charset/name_case.h"
#include "schema/ascii.h"
#include "schema/key_builder.h"
#include "schema/sql_mode.h"

namespace rowtap {
namespace {

using Versioning = ColumnTraits::Versioning;

constexpr std::size_t kMaxColumns = 4096;
constexpr const char* kGeneratedKeyName = "my_row_id";

[[noreturn]] void fail_for_column(const std::string& name) {
  fail(ErrorKind::kSchema, "the known definition has no column '{}'", name);
}

// The server goes by its looks, not by how it came about.
bool has_generated_primary_key(const TableDefinition& table) {
  if (table.columns.empty() || !table.is_innodb()) return false;
  const Column& first = table.columns.front();
  return same_name(first.name, kGeneratedKeyName) && first.type == ColumnType::kBigInt && first.is_unsigned &&
         first.invisible && table.traits.front().auto_increment && table.primary_key() == std::vector<std::size_t>{0};
}

// Next to CONVERT TO, MySQL 8 sizes a redefined TEXT or BLOB after the column that it replaces.
void size_after(const Column& replaced, TypeSpec& type) {
  if (type.type != ColumnType::kText || type.length || type.max_bytes == kLongBlobBytes) return;
  const bool is_unbounded = replaced.type == ColumnType::kJson || replaced.type == ColumnType::kGeometry;
  type.max_bytes = 0;
  type.length =
      is_unbounded ? kLongBlobBytes : std::max(replaced.length / max_char_bytes(replaced, Flavor::kMySql), 1U);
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
    slots_.reserve(before_.columns.size() + specs_.size());
    for (std::size_t index = 0; index < before_.columns.size(); ++index) carry_over(index);
    for (const ColumnSpec* spec : specs_) place(*spec);
    tweak_new_columns();
    keep_generated_key_first();

    ColumnMoves moves(before_.columns.size());
    std::unordered_set<std::string> taken(slots_.size());
    for (Slot& slot : slots_) {
      const std::string& name = slot.tracked.column.name;
      if (!taken.insert(is_ascii(name) ? to_lower(name) : lower_name(name)).second) {
        fail(ErrorKind::kSchema, "the known definition has a column '{}' already", name);
      }
      // Keys go to the first column that had, or now takes, the old name.
      const auto heir_of = slot.origin ? slot.origin : before_.column_index(slot.spec->replaces.value_or(name));
      if (heir_of && !moves[*heir_of]) moves[*heir_of] = after.columns.size();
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

  [[nodiscard]] TrackedColumn build(ColumnSpec spec, const Column* replaced = nullptr) const {
    // MariaDB settles these on the statement's default before it looks at CONVERT TO.
    const bool takes_default = context_.server.is_mariadb() && spec.type.charset.empty() &&
                               !changes_.charset.value_or("").empty() &&
                               (changes_.charset == "binary" || spec.type.binary_collation);
    if (takes_default) spec.type.charset = changes_.charset.value_or("");
    // CONVERT TO overrides even a character set that the same statement names.
    if (changes_.convert_to && !takes_default && spec.type.charset != "binary") spec.type.charset = charset_;
    if (changes_.convert_to && replaced != nullptr && context_.server.is_mysql_from(80000))
      size_after(*replaced, spec.type);
    TrackedColumn tracked = build_column(spec, charset_, context_);
    if (changes_.rendered) doubt_rendered_labels(tracked, context_.server);
    return tracked;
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
      slots_.push_back({build(**replacement, &before_.columns[index]), index, *replacement});
      return;
    }
    TrackedColumn tracked{before_.columns[index], before_.traits[index]};
    for (const DoubtfulLabel& doubtful : before_.doubtful_labels) {
      if (doubtful.column == index) tracked.doubtful_labels.push_back(doubtful.label);
    }
    if (changes_.convert_to) convert_column(tracked, charset_, context_.server);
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

  // FIRST puts a column behind MySQL's generated primary key.
  void keep_generated_key_first() {
    if (!context_.server.is_mysql_from(80030) || !has_generated_primary_key(before_)) return;
    if (changes_.engine.value_or("innodb") != "innodb") return;
    const auto key = std::ranges::find(slots_, std::optional<std::size_t>(0), &Slot::origin);
    if (key != slots_.end() && same_name(key->tracked.column.name, kGeneratedKeyName))
      std::rotate(slots_.begin(), key, key + 1);
  }

  std::vector<Slot>::iterator find(const std::string& name) {
    const auto found =
        std::ranges::find_if(slots_, [&](const Slot& slot) { return same_name(slot.tracked.column.name, name); });
    if (found == slots_.end()) fail_for_column(name);
    return found;
  }

  void place(const ColumnSpec& spec) {
    Slot slot;
    const auto held = spec.replaces ? std::ranges::find(slots_, &spec, &Slot::spec) : slots_.end();
    if (held != slots_.end()) {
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
  const auto resolve = [&](const std::optional<std::string>& charset, const std::string& otherwise) {
    return !charset ? otherwise : charset->empty() ? database_charset : *charset;
  };
  const std::string column_charset = resolve(changes.convert_to, resolve(changes.charset, before.charset));
  // MySQL 5.7 keeps one setting for both clauses.
  const bool keeps_both = context.server.is_mariadb() || context.server.is_mysql_from(80000);
  after.charset = keeps_both ? resolve(changes.charset, column_charset) : column_charset;

  const ColumnMoves moves = ColumnArranger(before, changes, column_charset, context).arrange(after);
  if (after.columns.empty() && after.kind == TableDefinition::Kind::kTable) {
    fail(ErrorKind::kSchema, "it leaves no column");
  }
  const auto is_period_column = [](const ColumnTraits& traits) { return traits.versioning != Versioning::kNone; };
  if (!after.system_versioned && std::ranges::any_of(after.traits, is_period_column)) {
    fail(ErrorKind::kSchema, "it leaves a period column without system versioning");
  }
  alter_period(before, changes, moves, after);
  alter_keys(before, changes, moves, context.server, after);
  return after;
}

TableDefinition create_table(const CreateTable& create, const std::string& database_charset,
                             const StatementContext& context) {
  TableDefinition empty;
  empty.kind = create.kind;
  empty.flavor = context.server.flavor;
  if (create.kind == TableDefinition::Kind::kView) return empty;
  if (!create.changes.rendered || (context.sql_mode & sql_mode::kHidesTableOptions) == 0) {
    empty.charset = database_charset;
  }
  empty.system_versioned = std::ranges::any_of(create.changes.columns, &ColumnSpec::with_system_versioning);
  return alter_table(empty, create.changes, database_charset, context);
}

TableDefinition copy_table(const TableDefinition& original, const StatementContext& context) {
  if (original.kind == TableDefinition::Kind::kView) fail(ErrorKind::kSchema, "it copies a view");
  return alter_table(original, {.copies = true}, {}, context);
}

}  // namespace rowtap
