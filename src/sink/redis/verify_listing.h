#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "sink/redis/key_family.h"
#include "sink/redis/verify_link.h"
#include "sink/redis/verify_slots.h"

namespace rowtap::redis {

// Finds the keys, fields and members that are a pipe's. A repair may delete what it lists, so a key that might be
// somebody else's is left out.
class Listing {
 public:
  using Visit = std::function<void(const Slot&)>;

  // The link must outlive it.
  Listing(VerifyLink& link, std::string checkpoint_key, std::vector<std::string> other_checkpoints,
          SinkVerifier::Notify on_skip);

  void add_table(const Table& table) { tables_.emplace(table.database, table.name); }
  void add_own(const Rule& rule, KeyFamily family);
  // Keys that the pipe touches, but that are not compared.
  void add_rival(KeyFamily family);

  void list(const Visit& visit, const std::function<void()>& between_pages);

 private:
  struct Own {
    SlotKind kind;
    KeyFamily family;
  };
  struct Rival {
    KeyFamily family;
    // What to say if it takes a key; empty for nothing.
    std::string skip;
  };
  // A key whose parts are being listed.
  struct Opened {
    Slot slot;
    std::string cursor = "0";
  };

  void add_own(Own own);
  [[nodiscard]] bool has_own_like(const KeyFamily& family) const;
  void learn_from_checkpoint(const std::string& key);
  [[nodiscard]] std::optional<SlotKind> claim(std::string_view key, const std::vector<Own>& families) const;
  void list_parts(std::vector<Opened> keys, const Visit& visit, const std::function<void()>& between_pages);

  VerifyLink* link_;
  std::string checkpoint_key_;
  std::vector<std::string> other_checkpoints_;
  SinkVerifier::Notify on_skip_;
  std::set<std::pair<std::string, std::string>> tables_;
  // By type, without two that are alike.
  std::map<std::string, std::vector<Own>> own_;
  // By database, table, type and template.
  std::map<std::array<std::string, 4>, SlotKind> kinds_;
  std::map<std::string, Rival> rivals_;
};

}  // namespace rowtap::redis
