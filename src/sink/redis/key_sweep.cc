#include "sink/redis/key_sweep.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

// Finds the families that match a key by the text that they start with. They must outlive it.
class FamilyIndex {
 public:
  void add(const KeyFamily& family) {
    const std::string_view start = family.pattern.start();
    if (by_start_.empty()) {
      glob_ = family.pattern.glob();
      shared_start_ = start;
    } else {
      shared_start_.erase(std::ranges::mismatch(shared_start_, start).in1, shared_start_.end());
      glob_ = KeyPattern{.pieces = {{.lead = shared_start_}}}.glob();
    }
    by_start_.emplace(start, &family);
    start_sizes_.insert(start.size());
  }

  template <typename Test>
  [[nodiscard]] bool has_match(std::string_view key, const Test& test) const {
    for (const std::size_t size : start_sizes_) {
      if (size > key.size()) break;
      const auto [first, last] = by_start_.equal_range(key.substr(0, size));
      const auto fits = [&](const auto& entry) { return entry.second->pattern.matches(key) && test(*entry.second); };
      if (std::any_of(first, last, fits)) return true;
    }
    return false;
  }

  // It matches at least their keys.
  [[nodiscard]] const std::string& glob() const noexcept { return glob_; }

 private:
  std::unordered_multimap<std::string_view, const KeyFamily*> by_start_;
  std::set<std::size_t> start_sizes_;
  std::string shared_start_;
  std::string glob_;
};

bool has_better_claim(const KeyFamily& rival, const KeyFamily& family) {
  // Invalidated keys can have any type.
  if (rival.type != family.type && !rival.is_invalidated() && !family.is_invalidated()) return false;
  return rival.pattern.fixed_bytes() >= family.pattern.fixed_bytes() &&
         (rival.is_log() || !rival.pattern.has_texts_of(family.pattern));
}

}  // namespace

std::vector<ForeignFamily> KeySweep::foreign_families() const {
  std::vector<ForeignFamily> found;
  const auto read = [&](Connection& master, const std::vector<std::string>& keys) {
    for (const std::string& key : keys) {
      if (is_checkpoint(key, *checkpoint_key_)) continue;
      append_command(master.outgoing(), {"HKEYS", key});
      const Reply fields = master.read();
      if (fields.is_error("NOPERM")) {
        context_->on_warning(
            fmt::format("{}: the user may not read {}, so that pipe's keys can't be told from this one's",
                        master.name(), printable(key)));
      } else if (fields.is_error() && !fields.is_error("MOVED")) {
        master.reject(fields);
      }
      for (const Reply& field : fields.items) {
        if (!field.text.starts_with(kWrittenPrefix)) continue;
        auto family = KeyFamily::from_json(std::string_view(field.text).substr(kWrittenPrefix.size()));
        if (family) found.push_back({key, std::move(*family)});
      }
    }
  };
  scan(fmt::format("{}*", kCheckpointPrefix), "hash", read);
  for (Connection* master : store_->masters()) read(*master, context_->other_checkpoints);
  return found;
}

void KeySweep::remove(const std::vector<KeyFamily>& doomed, const std::vector<KeyFamily>& rivals) const {
  FamilyIndex all_rivals;
  for (const KeyFamily& rival : rivals) all_rivals.add(rival);
  std::map<std::string_view, FamilyIndex> by_type;
  for (const KeyFamily& family : doomed) {
    by_type[family.is_invalidated() ? std::string_view() : family.type].add(family);
  }
  // The application may be filling invalidated keys again all the while.
  const int most_passes = store_->moves_keys() ? 3 : 1;
  for (const auto& entry : by_type) {
    const FamilyIndex& families = entry.second;
    const auto is_spared = [&](const std::string& key) {
      const auto is_unopposed = [&](const KeyFamily& family) {
        return !all_rivals.has_match(key, [&](const KeyFamily& rival) { return has_better_claim(rival, family); });
      };
      return is_any_checkpoint(key, context_->other_checkpoints) || is_checkpoint(key, *checkpoint_key_) ||
             !families.has_match(key, is_unopposed);
    };
    bool found = true;
    for (int pass = 0; found && pass < most_passes; ++pass) {
      found = false;
      scan(families.glob(), entry.first, [&](Connection& /*master*/, std::vector<std::string> keys) {
        std::erase_if(keys, is_spared);
        if (keys.empty()) return;
        store_->unlink(keys);
        found = true;
      });
    }
  }
}

void KeySweep::scan(const std::string& glob, std::string_view type, const Page& take) const {
  std::vector<std::string_view> command{"SCAN", "", "MATCH", glob, "COUNT", "2000"};
  if (!type.empty()) command.insert(command.end(), {"TYPE", type});
  for (Connection* master : store_->masters()) {
    std::string cursor = "0";
    do {
      context_->abort->throw_if_raised();
      command[1] = cursor;
      const Reply page = master->call(command);
      cursor = page[0].text;
      std::vector<std::string> keys;
      keys.reserve(page[1].items.size());
      for (const Reply& key : page[1].items) keys.push_back(key.text);
      take(*master, std::move(keys));
    } while (cursor != "0");
  }
}

}  // namespace rowtap::redis
