#include "schema/key_builder.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "base/fail.h"
#include "schema/column_builder.h"
#include "schema/key_rules.h"

namespace rowtap {
namespace {

using enum Key::Kind;

constexpr std::string_view kPrimaryName = "PRIMARY";
// Far more than any server allows; it bounds the work for damaged input.
constexpr std::size_t kMaxKeys = 1024;

auto named(std::string_view name) {
  return [name](const Key& key) { return same_name(key.name, name); };
}

bool has_name(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& other) { return same_name(other, name); });
}

bool erase_name(std::vector<std::string>& names, std::string_view name) {
  return std::erase_if(names, [&](const std::string& other) { return same_name(other, name); }) > 0;
}

bool starts_with_parts(const Key& key, const Key& start) {
  return start.parts.size() <= key.parts.size() &&
         std::equal(start.parts.begin(), start.parts.end(), key.parts.begin(), [](const auto& left, const auto& right) {
           return same_name(left.column, right.column) && left.prefix == right.prefix &&
                  left.descending == right.descending;
         });
}

bool same_key(const Key& left, const Key& right) {
  return same_name(left.name, right.name) && left.kind == right.kind && left.parts == right.parts;
}

bool can_have_prefix(const Column& column) {
  return is_text_or_blob(column.type) || is_short_string(column.type) ||
         (column.type == ColumnType::kGeometry && column.declared_type != "point");
}

bool can_serve_foreign_key(const Key& key) { return key.kind != kFullText && key.kind != kSpatial && !key.long_hash; }

[[noreturn]] void fail_for_stand_in() {
  fail(ErrorKind::kSchema, "it can't be told which unique key now stands for the primary key");
}

class KeyArranger {
 public:
  KeyArranger(const TableDefinition& before, const TableChanges& changes, ServerVersion server, TableDefinition& after)
      : before_(before), changes_(changes), after_(after), keys_(after.keys), server_(server) {}

  void arrange(const ColumnMoves& moves) {
    if (before_.keys.size() + changes_.keys.size() > kMaxKeys) fail(ErrorKind::kSchema, "it has too many keys");
    keys_ = before_.keys;
    after_.keys_uncertain = before_.keys_uncertain;
    after_.constraints = before_.constraints;
    if (changes_.copies) after_.constraints.foreign_keys.clear();
    for (const Removal& removal : changes_.removals) remove(removal);
    rename();
    for (Key& key : keys_) follow_columns(key, moves);
    std::erase_if(keys_, [](const Key& key) { return key.parts.empty(); });
    for (const KeySpec& spec : changes_.keys) add(spec);
    if (is_mariadb()) std::ranges::copy(changes_.checks, std::back_inserter(after_.constraints.checks));
    for (Key& key : keys_) fit_to_columns(key);
    drop_needless_implicit_keys();
    // A key is ranked before a later primary key makes its columns NOT NULL.
    const bool sorts =
        !changes_.rendered && (!is_mariadb() || adds_key_ || changes_.copies || weakens_primary_key(moves));
    std::multimap<KeyRank, Key> ranked;
    for (Key& key : keys_) {
      settle(key);
      ranked.emplace(sorts ? rank_key(key, after_, server_) : rank_by_kind(key), key);
    }
    keys_.clear();
    for (auto& entry : ranked) keys_.push_back(std::move(entry.second));
    if (may_be_skipped()) keep_former_order();
    forget_dropped_checks();
    check_outcome();
  }

 private:
  [[nodiscard]] bool is_mariadb() const { return after_.flavor == Flavor::kMariaDb; }

  [[nodiscard]] std::size_t index_of(const std::string& column) const {
    const auto index = after_.column_index(column);
    if (!index) fail(ErrorKind::kSchema, "the known definition has no column '{}' for a key", column);
    return *index;
  }

  void remove(const Removal& removal) {
    if (removal.kind == Removal::Kind::kKey) {
      if (std::erase_if(keys_, named(removal.name)) == 0 && !removal.if_exists) missing_key_ = removal.name;
    } else if (removal.kind == Removal::Kind::kForeignKey) {
      erase_name(after_.constraints.foreign_keys, removal.name);
    } else if (removal.kind == Removal::Kind::kConstraint) {
      if (erase_name(after_.constraints.checks, removal.name)) return;
      if (erase_name(after_.constraints.foreign_keys, removal.name)) return;
      std::erase_if(keys_, [&](const Key& key) { return key.is_unique() && same_name(key.name, removal.name); });
    }
  }

  void rename() {
    for (Key& key : keys_) {
      const auto rename = std::ranges::find_if(changes_.key_renames,
                                               [&](const KeyRename& other) { return same_name(other.from, key.name); });
      if (rename == changes_.key_renames.end()) continue;
      key.name = rename->to;
      key.implicit = key.may_be_implicit = false;
    }
  }

  void follow_columns(Key& key, const ColumnMoves& moves) const {
    std::vector<KeyPart> parts;
    for (KeyPart& part : key.parts) {
      if (const auto old_index = before_.column_index(part.column)) {
        const std::optional<std::size_t>& index = moves[*old_index];
        if (!index) continue;
        const Column& column = after_.columns[*index];
        part.column = column.name;
        if (part.prefix == 0) part.prefix = inherited_prefix(before_.columns[*old_index], after_.flavor);
      }
      parts.push_back(std::move(part));
    }
    const auto is_servers = [&](const KeyPart& part) {
      return is_row_time(part) || (key.without_overlaps && is_period_part(part));
    };
    if (parts.size() < key.parts.size() && key.is_unique() && std::ranges::all_of(parts, is_servers)) parts.clear();
    key.parts = std::move(parts);
    // MariaDB decides anew, and forgets USING HASH.
    key.long_hash = false;
  }

  [[nodiscard]] bool is_period_part(const KeyPart& part) const {
    return after_.period &&
           (same_name(part.column, after_.period->start) || same_name(part.column, after_.period->end));
  }

  [[nodiscard]] bool is_row_time(const KeyPart& part) const {
    return !part.column.empty() && after_.traits[index_of(part.column)].versioning != ColumnTraits::Versioning::kNone;
  }

  [[nodiscard]] bool is_idle(const KeySpec& spec) const {
    if (!spec.if_not_exists) return false;
    if (spec.key.kind == kPrimary && std::ranges::any_of(before_.keys, named(kPrimaryName))) return true;
    if (!spec.constraint.empty() && has_name(before_.constraints.foreign_keys, spec.constraint)) return true;
    if (spec.key.kind == kPrimary && spec.key.name.empty()) return false;
    const std::string& name = spec.key.name.empty() ? spec.key.parts.front().column : spec.key.name;
    if (std::ranges::any_of(before_.keys, named(name))) return true;
    return std::any_of(changes_.keys.data(), &spec, [&](const KeySpec& earlier) {
      const Key& key = earlier.key;
      return key.kind == spec.key.kind && same_name(key.name.empty() ? key.parts.front().column : key.name, name);
    });
  }

  void add(const KeySpec& spec) {
    if (is_idle(spec)) return;
    if (!spec.constraint.empty()) {
      // Other engines make the index, and forget the foreign key.
      if (is_mariadb() && after_.is_innodb()) after_.constraints.foreign_keys.push_back(spec.constraint);
      // A rendering lists all keys, and a foreign key can outlive its own.
      if (changes_.rendered) return;
    }
    adds_key_ = true;
    Key key = spec.key;
    if (spec.or_replace) std::erase_if(keys_, named(key.name));
    if (key.kind == kPrimary) key.name = kPrimaryName;
    if (key.without_overlaps) {
      if (!after_.period) fail(ErrorKind::kSchema, "the known definition has no period");
      key.parts.insert(key.parts.end(), {{after_.period->end}, {after_.period->start}});
    }
    key.long_hash = spec.using_hash && is_mariadb() && key.kind == kUnique;
    key.may_be_implicit = changes_.rendered && key.kind == kPlain;
    keys_.push_back(std::move(key));
  }

  // Each key is held against those before it, and the first match decides.
  void drop_needless_implicit_keys() {
    std::vector<Key> kept;
    for (Key& key : keys_) {
      const auto rival = std::ranges::find_if(kept, [&](const Key& other) {
        if (!can_serve_foreign_key(key) || !can_serve_foreign_key(other)) return false;
        return (key.implicit && starts_with_parts(other, key)) || (other.implicit && starts_with_parts(key, other));
      });
      if (rival != kept.end()) {
        if (!rival->implicit || (key.implicit && key.parts.size() < rival->parts.size())) continue;
        given_way_.push_back(rival->name);
        kept.erase(rival);
      }
      kept.push_back(std::move(key));
    }
    keys_ = std::move(kept);
  }

  void choose_name(Key& key) const {
    const bool is_functional = std::ranges::any_of(key.parts, &std::string::empty, &KeyPart::column);
    const std::string base = is_functional ? "functional_index" : key.parts.front().column;
    const auto is_taken = [&](const std::string& name) {
      return same_name(name, kPrimaryName) || std::ranges::any_of(keys_, named(name));
    };
    std::string name = base;
    for (int number = 2; is_taken(name); ++number) name = base + "_" + std::to_string(number);
    // An implicit key would have given way, and left its name to this one.
    after_.keys_uncertain |=
        key.is_unique() && std::ranges::any_of(keys_, [&](const Key& other) {
          return other.may_be_implicit && same_name(other.name, base) && starts_with_parts(key, other);
        });
    key.name_inherited = key.is_unique() && has_name(given_way_, name);
    key.name = std::move(name);
  }

  // With declared period columns, MariaDB ends each unique key with the row's end, so that history may repeat it.
  void add_row_end(Key& key) const {
    const auto end = std::ranges::find(after_.traits, ColumnTraits::Versioning::kRowEnd, &ColumnTraits::versioning);
    if (end == after_.traits.end() || !key.is_unique()) return;
    if (std::ranges::any_of(key.parts, [this](const KeyPart& part) { return is_row_time(part); })) return;
    key.parts.insert(key.parts.end() - (key.without_overlaps && key.parts.size() > 2 ? 2 : 0),
                     {after_.columns[static_cast<std::size_t>(end - after_.traits.begin())].name});
  }

  void fit_to_columns(Key& key) const {
    for (KeyPart& part : key.parts) {
      if (part.column.empty()) continue;
      const Column& column = after_.columns[index_of(part.column)];
      part.column = column.name;
      if (!can_have_prefix(column) || (is_short_string(column.type) && part.prefix >= column.length)) part.prefix = 0;
    }
    add_row_end(key);
    key.long_hash = needs_long_hash(key, after_);
  }

  void settle(Key& key) {
    for (const KeyPart& part : key.parts) {
      if (key.kind == kPrimary && !part.column.empty()) after_.columns[index_of(part.column)].nullable = false;
    }
    if (key.name.empty()) choose_name(key);
  }

  // The servers skip an ALTER that changes nothing, even one that drops keys and adds them again as they were. All keys
  // then keep their places, and their USING HASH.
  [[nodiscard]] bool may_be_skipped() const {
    const bool asks_for_work = changes_.copies || changes_.engine || changes_.charset || changes_.convert_to ||
                               !std::ranges::all_of(changes_.columns, &ColumnSpec::conditional) ||
                               !std::ranges::all_of(changes_.tweaks, &ColumnTweak::if_exists);
    if (asks_for_work || after_.columns != before_.columns || after_.system_versioned != before_.system_versioned ||
        after_.constraints != before_.constraints || !std::ranges::is_permutation(keys_, before_.keys, same_key)) {
      return false;
    }
    if (!is_mariadb()) return true;
    // MariaDB notices that another key would stand for the primary key.
    return after_.is_innodb() && (before_.identifying_key() == nullptr || same_key(keys_[0], before_.keys[0]));
  }

  // Whether it was skipped also depends on what is not tracked, such as a key's comment, or not even logged, such as
  // old_alter_table.
  void keep_former_order() {
    const std::vector<std::size_t> otherwise = after_.primary_key();
    const auto same_place = [](const Key& key, const Key& old) {
      return !key.is_unique() || (same_key(key, old) && key.long_hash == old.long_hash);
    };
    after_.keys_uncertain |= !std::ranges::equal(keys_, before_.keys, same_place);
    std::vector<Key> former;
    for (const Key& old : before_.keys) {
      Key& key = former.emplace_back(*std::ranges::find_if(keys_, named(old.name)));
      key.long_hash = old.long_hash;
      key.may_be_implicit |= !key.implicit && (old.implicit || old.may_be_implicit);
    }
    keys_ = std::move(former);
    if (after_.primary_key() != otherwise) fail_for_stand_in();
  }

  // A check goes unannounced with its only column. It shows once a unique key has its name, which they can't share.
  void forget_dropped_checks() {
    if (!server_.is_mariadb_from(101100)) return;
    for (const Key& key : keys_) {
      if (key.is_unique()) erase_name(after_.constraints.checks, key.name);
    }
  }

  // Short of a new key, only this makes MariaDB sort the keys again.
  [[nodiscard]] bool weakens_primary_key(const ColumnMoves& moves) const {
    const auto drops_it = [&](const Removal& removal) {
      return removal.kind != Removal::Kind::kColumn && same_name(removal.name, before_.keys.front().name);
    };
    if (before_.keys.empty() || std::ranges::any_of(changes_.removals, drops_it)) return false;
    return std::ranges::any_of(before_.primary_key(), [&](std::size_t index) {
      const std::optional<std::size_t>& moved = moves[index];
      const bool is_promoted = before_.keys.front().kind != kPrimary;
      return !moved || (is_promoted && after_.columns[*moved].nullable) ||
             (before_.system_versioned && !after_.system_versioned);
    });
  }

  // Indexes are often built with the log switched off, so a key that we lack is harmless unless it may be a unique one
  // under another name, and that would change the primary key.
  void check_outcome() const {
    const auto primary_keys = std::ranges::count(keys_, kPrimary, &Key::kind);
    if (primary_keys > 1) fail(ErrorKind::kSchema, "the known definition has a primary key already");
    if (!missing_key_.empty() && primary_keys == 0 && !after_.primary_key().empty()) {
      fail(ErrorKind::kSchema, "the known definition has no key '{}'", missing_key_);
    }
    if (primary_keys > 0) return;
    if (drops_doubtful_stand_in()) fail_for_stand_in();
    if (!before_.keys_uncertain) return;
    const Key* const former = before_.identifying_key();
    const Key* const present = after_.identifying_key();
    if (former == nullptr && present == nullptr) return;
    const bool is_same = former != nullptr && present != nullptr && same_name(former->name, present->name);
    if (!is_same || !changes_.removals.empty()) fail_for_stand_in();
  }

  [[nodiscard]] bool drops_doubtful_stand_in() const {
    const Key* const key = before_.identifying_key();
    return key != nullptr && key->name_inherited && std::ranges::any_of(changes_.removals, [&](const Removal& removal) {
             return removal.kind == Removal::Kind::kKey && same_name(removal.name, key->name);
           });
  }

  const TableDefinition& before_;
  const TableChanges& changes_;
  TableDefinition& after_;
  std::vector<Key>& keys_;
  ServerVersion server_;
  std::vector<std::string> given_way_;
  std::string missing_key_;
  bool adds_key_ = false;
};

}  // namespace

void alter_keys(const TableDefinition& before, const TableChanges& changes, const ColumnMoves& moves,
                ServerVersion server, TableDefinition& after) {
  KeyArranger(before, changes, server, after).arrange(moves);
}

}  // namespace rowtap
