#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "config/section_state.h"
#include "config/spelling.h"

// How a Section tells where a setting is, and what is wrong with it.

namespace rowtap {
namespace {

using Kind = ConfigNode::Kind;

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::kText:
      return "text";
    case Kind::kInteger:
    case Kind::kReal:
      return "a number";
    case Kind::kFlag:
      return "true or false";
    case Kind::kTime:
      return "a date or time";
    case Kind::kArray:
      return "a list";
    case Kind::kTable:
      break;
  }
  return "a table";
}

bool was_asked(const ConfigNode& table, std::string_view key) {
  return std::ranges::find(table.asked, key) != table.asked.end();
}

// The first of `node` and all below it that fits.
template <typename Fits>
const ConfigNode* search(const ConfigNode& node, const Fits& fits) {
  if (fits(node)) return &node;
  for (const ConfigNode& child : node.children) {
    if (const ConfigNode* found = search(child, fits)) return found;
  }
  return nullptr;
}

const ConfigNode* first_unasked(const ConfigNode& table, const auto& fits) {
  if (table.kind != Kind::kTable) return nullptr;
  const auto found = std::ranges::find_if(
      table.children, [&](const ConfigNode& child) { return !was_asked(table, child.key) && fits(child); });
  return found == table.children.end() ? nullptr : &*found;
}

const ConfigNode* misspelling_of(std::string_view key, const ConfigNode& table) {
  return first_unasked(table, [key](const ConfigNode& child) { return is_misspelling(child.key, key); });
}

std::string place_of(const ConfigNode& table) {
  return table.path.empty() ? "at the top of the file, before any [table]" : fmt::format("under [{}]", table.path);
}

}  // namespace

void SettingOrigin::fail(std::string_view problem) const { rowtap::fail(ErrorKind::kUsage, "{}: {}", text, problem); }

SettingOrigin Section::State::origin(const ConfigNode& node) const {
  if (document->name.empty()) return {node.path.empty() ? "the flags" : "--" + option_spelling(node.path)};
  if (node.path.empty()) return {document->name};
  return {fmt::format("{}:{}: {}", document->name, std::max(node.line, 1U), node.path)};
}

void Section::State::refuse_type(const ConfigNode& node, std::string_view expected) const {
  origin(node).fail(fmt::format("must be {}, not {}", expected, name_of(node.kind)));
}

SettingOrigin Section::origin(std::string_view key) const {
  const ConfigNode* node = key.empty() ? nullptr : state_->find(key);
  return state_->origin(node != nullptr ? *node : *state_->table);
}

void Section::fail(std::string_view key, std::string_view problem) const {
  const ConfigNode* slip = key.empty() || state_->find(key) != nullptr ? nullptr : misspelling_of(key, *state_->table);
  if (slip == nullptr) origin(key).fail(problem);
  state_->origin(*slip).fail(fmt::format("did you mean {}? {}", key, problem));
}

void Section::fail_missing(std::string_view key, std::string_view remedy) const {
  const ConfigNode& table = *state_->table;
  if (const ConfigNode* slip = misspelling_of(key, table)) {
    state_->origin(*slip).fail(fmt::format("unknown key; did you mean {}?", key));
  }
  // A key that is written below a later header falls into that header's table.
  const auto stray_in = [key](const ConfigNode& node) {
    return first_unasked(node, [key](const ConfigNode& child) { return child.key == key && child.children.empty(); });
  };
  const ConfigNode* holder = search(table, stray_in);
  const ConfigNode* stray = stray_in(holder != nullptr ? *holder : state_->document->root);
  if (stray != nullptr && remedy.empty()) {
    state_->origin(*stray).fail(fmt::format("unknown key here; {} belongs {}", key, place_of(table)));
  }
  origin().fail(
      fmt::format("{} is missing; {}", key, remedy.empty() ? "add it " + place_of(table) : std::string(remedy)));
}

void Section::reject_unknown_keys() const {
  const auto unknown_in = [](const ConfigNode& node) { return first_unasked(node, [](const auto&) { return true; }); };
  const ConfigNode* table = search(*state_->table, unknown_in);
  if (table == nullptr) return;
  const ConfigNode& unknown = *unknown_in(*table);
  const std::string nearest = nearest_word(unknown.key, table->asked);
  const SettingOrigin place = state_->origin(unknown);
  if (nearest.empty()) place.fail("unknown key");
  if (is_misspelling(unknown.key, nearest)) place.fail(fmt::format("unknown key; did you mean {}?", nearest));
  // A sibling, such as a pipe with another kind of sink, is no better place for the key.
  const auto is_sibling = [table](const ConfigNode& node) {
    const auto parent = [](std::string_view path) { return path.substr(0, path.rfind('.') + 1); };
    return node.path == table->path || (!parent(node.path).empty() && parent(node.path) == parent(table->path));
  };
  const ConfigNode* home = search(state_->document->root, [&](const ConfigNode& node) {
    return was_asked(node, unknown.key) && !is_sibling(node);
  });
  place.fail(fmt::format("unknown key; the nearest valid key here is {}{}", nearest,
                         home == nullptr ? "" : fmt::format(", and {} belongs {}", unknown.key, place_of(*home))));
}

}  // namespace rowtap
