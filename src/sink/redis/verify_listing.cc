#include "sink/redis/verify_listing.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

constexpr std::size_t kKeysAtOnce = 100;

bool matches(const KeyPattern& pattern, std::string_view key) {
  return key.starts_with(pattern.start()) && pattern.matches(key);
}

bool are_alike(const KeyPattern& one, const KeyPattern& other) {
  using Piece = KeyPattern::Piece;
  return one.has_texts_of(other) && std::ranges::equal(one.pieces, other.pieces, {}, &Piece::gap, &Piece::gap);
}

std::array<std::string, 4> origin_of(const KeyFamily& family) {
  return {family.database, family.table, family.type, family.key_template};
}

std::string_view scan_command(SlotKind kind) {
  if (kind == SlotKind::kField) return "HSCAN";
  return kind == SlotKind::kMember ? "SSCAN" : "ZSCAN";
}

}  // namespace

Listing::Listing(VerifyLink& link, std::string checkpoint_key, std::vector<std::string> other_checkpoints,
                 SinkVerifier::Notify on_skip)
    : link_(&link),
      checkpoint_key_(std::move(checkpoint_key)),
      other_checkpoints_(std::move(other_checkpoints)),
      on_skip_(std::move(on_skip)) {}

void Listing::add_own(const Rule& rule, KeyFamily family) {
  if (family.pattern.is_nameless()) {
    on_skip_(fmt::format("extra keys like {}, which could be anybody's", printable(family.key_template)));
    return add_rival(std::move(family));
  }
  kinds_.emplace(origin_of(family), kind_of(rule));
  add_own({kind_of(rule), std::move(family)});
}

void Listing::add_own(Own own) {
  std::vector<Own>& others = own_[own.family.type];
  const auto is_same = [&](const Own& other) {
    return other.kind == own.kind && are_alike(other.family.pattern, own.family.pattern);
  };
  if (std::ranges::none_of(others, is_same)) others.push_back(std::move(own));
}

void Listing::add_rival(KeyFamily family) {
  const std::string json = family.to_json();
  rivals_.try_emplace(json, Rival{std::move(family)});
}

// A checkpoint records the families that its pipe has written, also for tables and rules that it no longer has.
void Listing::learn_from_checkpoint(const std::string& key) {
  const bool is_own = is_checkpoint(key, checkpoint_key_);
  const Reply fields = link_->call(key, {"HKEYS", key});
  for (const Reply& field : fields.items) {
    if (!field.text.starts_with(kWrittenPrefix)) continue;
    const std::optional<KeyFamily> family = KeyFamily::from_json(field.text.substr(kWrittenPrefix.size()));
    if (!family) continue;
    Rival rival{*family};
    if (!is_own) {
      rival.skip = fmt::format("extra keys like {}, which the pipe of {} writes too", printable(family->key_template),
                               printable(key.substr(0, key.rfind(":{"))));
    } else if (!tables_.contains({family->database, family->table})) {
      on_skip_(fmt::format("extra keys like {}, as the pipe has written them for {}.{}, which it no longer has",
                           printable(family->key_template), printable(family->database), printable(family->table)));
    } else if (has_own_like(*family)) {
      continue;
    } else if (const auto kind = kinds_.find(origin_of(*family)); kind != kinds_.end()) {
      // The same rule made them, while the table had another key.
      add_own({kind->second, *family});
      continue;
    }
    rivals_.try_emplace(family->to_json(), std::move(rival));
  }
}

bool Listing::has_own_like(const KeyFamily& family) const {
  const auto has_its_texts = [&](const Own& own) { return own.family.pattern.has_texts_of(family.pattern); };
  const auto own = own_.find(family.type);
  return own != own_.end() && std::ranges::any_of(own->second, has_its_texts);
}

std::optional<SlotKind> Listing::claim(std::string_view key, const std::vector<Own>& families) const {
  if (is_any_checkpoint(key, other_checkpoints_) || is_checkpoint(key, checkpoint_key_)) return std::nullopt;
  const Own* best = nullptr;
  for (const Own& own : families) {
    if (!matches(own.family.pattern, key)) continue;
    if (best == nullptr || own.family.pattern.fixed_bytes() > best->family.pattern.fixed_bytes()) best = &own;
  }
  if (best == nullptr) return std::nullopt;
  for (const auto& [json, rival] : rivals_) {
    const KeyFamily& family = rival.family;
    if ((family.type != best->family.type && !family.is_invalidated()) || !matches(family.pattern, key) ||
        family.pattern.fixed_bytes() < best->family.pattern.fixed_bytes()) {
      continue;
    }
    if (!rival.skip.empty() && family.pattern.has_texts_of(best->family.pattern)) on_skip_(rival.skip);
    return std::nullopt;
  }
  return best->kind;
}

void Listing::list(const Visit& visit, const std::function<void()>& between_pages) {
  learn_from_checkpoint(checkpoint_key_);
  for (const std::string& key : other_checkpoints_) learn_from_checkpoint(key);
  link_->scan(std::string(kCheckpointPrefix) + '*', "hash", [&](const std::vector<Reply>& keys) {
    for (const Reply& key : keys) {
      if (!is_checkpoint(key.text, checkpoint_key_)) learn_from_checkpoint(key.text);
    }
    between_pages();
  });

  // A copy, since tables may be added between pages.
  for (const auto& entry : std::map(own_)) {
    const std::vector<Own>& families = entry.second;
    const std::string glob = families.size() == 1 ? families.front().family.pattern.glob() : "*";
    link_->scan(glob, entry.first, [&](const std::vector<Reply>& keys) {
      std::vector<Opened> opened;
      for (const Reply& key : keys) {
        const std::optional<SlotKind> kind = claim(key.text, families);
        if (!kind) continue;
        Slot slot{key.text, static_cast<int>(*kind)};
        if (kind == SlotKind::kString || kind == SlotKind::kRowHash) {
          visit(slot);
        } else {
          opened.push_back({std::move(slot)});
        }
        if (opened.size() == kKeysAtOnce) list_parts(std::exchange(opened, {}), visit, between_pages);
      }
      list_parts(std::move(opened), visit, between_pages);
      between_pages();
    });
  }
}

void Listing::list_parts(std::vector<Opened> keys, const Visit& visit, const std::function<void()>& between_pages) {
  while (!keys.empty()) {
    for (const auto& [slot, cursor] : keys) {
      append_command(link_->add(slot.key), {scan_command(kind_of(slot)), slot.key, cursor, "COUNT", "200"});
    }
    link_->run([&](std::size_t number, const Reply& page, const Connection& node) {
      if (page.is_error() && !page.is_error("WRONGTYPE")) node.reject(page);
      auto& [slot, cursor] = keys[number];
      cursor = page.is_error() ? "0" : page[0].text;
      for (std::size_t i = 0; i < page[1].items.size(); i += kind_of(slot) == SlotKind::kMember ? 1 : 2) {
        slot.part = page[1][i].text;
        visit(slot);
      }
    });
    std::erase_if(keys, [](const Opened& key) { return key.cursor == "0"; });
    between_pages();
  }
}

}  // namespace rowtap::redis
