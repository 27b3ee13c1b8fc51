#include "sink/redis/batch.h"

#include <algorithm>
#include <array>

namespace rowtap::redis {
namespace {

// Lua can unpack fewer than 8,000 values.
constexpr std::size_t kMostPushes = 1000;

bool is_plain_set(Command command) { return command.size() == 3 && command[0] == "SET"; }

}  // namespace

void Batch::add(const Write& write, std::size_t change_index) {
  commands_.spell(write);
  require_type(write, change_index);
  require_permissions(write);
  write.rule->is_log() ? add_append(*write.rule, write.entry.key.text()) : add_plain(write.entry.key.text());
}

void Batch::require_type(const Write& write, std::size_t change_index) {
  const Rule& rule = *write.rule;
  const bool minds_type = rule.has_key_per_row() ? rule.is_row_hash() && write.action == Write::Action::kPut
                                                 : rule.stores() && write.action != Write::Action::kRemoveIfOwn;
  const std::string_view key = write.entry.key.text();
  if (!minds_type || !typed_keys_.insert(key, static_cast<std::uint64_t>(rule.type))) return;
  for (Script* script : {&trial_, &commit_}) {
    script->call.require_type(key, rule.type_name());
    script->changes.push_back(change_index);
    // Behind its UNLINK, a row's HSET can't fail.
    if (rule.is_row_hash()) break;
  }
}

// Redis checks permissions as it queues a command, but not for what scripts will do, and again as it runs them. The
// first write of each kind stands for the others.
void Batch::require_permissions(const Write& write) {
  const std::pair kind(write.rule, write.action);
  if (std::ranges::count(permitted_, kind) > 0) return;
  permitted_.push_back(kind);
  const std::string_view key = write.entry.key.text();
  const auto require = [&](Command command) {
    trial_.call.require_permission(command);
    commit_.call.require_permission(command);
  };
  if (write.action == Write::Action::kRemoveIfOwn) {
    write.rule->type == Rule::Type::kHash ? require({"HGET", key, ""}) : require({"GET", key});
    write.rule->field ? require({"HDEL", key, ""}) : require({"UNLINK", key});
    return;
  }
  for (std::size_t i = 0; i < commands_.size(); ++i) {
    const Command command = commands_[i];
    const std::array<std::string_view, 5> blank{is_plain_set(command) ? "MSET" : command[0], key};
    require(Command(blank.data(), std::min(blank.size(), command.size())));
  }
}

void Batch::add_plain(std::string_view key) {
  // Whether it would come before an earlier write of the run. In one MSET, a key's last value wins.
  const bool goes_ahead = commands_[0][0] == "UNLINK" || (is_plain_set(commands_[0]) && !others_.empty());
  if (!run_keys_.insert(key) && goes_ahead) {
    close_run();
    run_keys_.insert(key);
  }
  for (std::size_t i = 0; i < commands_.size(); ++i) {
    const Command command = commands_[i];
    if (command[0] == "UNLINK") {
      unlinks_.add(key);
    } else if (is_plain_set(command)) {
      strings_.add_all({key, command[2]});
    } else {
      append_command(others_, command);
      ++plain_count_;
    }
  }
}

void Batch::add_append(const Rule& rule, std::string_view key) {
  if (rule.type != Rule::Type::kList || key != pushed_key_ || pushes_.count() == kMostPushes) close_pushes();
  if (rule.type == Rule::Type::kList) {
    pushed_key_ = key;
    pushes_.add(commands_[0][2]);
  } else {
    commit_.call.add(commands_[0]);
  }
  if (commands_.size() > 1 && kept_up_keys_.insert(key, reinterpret_cast<std::uintptr_t>(&rule))) {
    for (std::size_t i = 1; i < commands_.size(); ++i) upkeep_.add(commands_[i]);
  }
}

void Batch::close_run() {
  for (const auto& [name, words] : {std::pair("UNLINK", &unlinks_), std::pair("MSET", &strings_)}) {
    if (words->count() == 0) continue;
    words->append_to(plain_, {name});
    words->clear();
    ++plain_count_;
  }
  plain_.append(others_.text());
  recycle(others_);
  run_keys_.clear();
}

void Batch::close_pushes() {
  if (pushes_.count() > 0) commit_.call.add({"RPUSH", pushed_key_}, pushes_);
  pushes_.clear();
}

void Batch::close() {
  close_run();
  close_pushes();
  commit_.call.add_all(upkeep_);
}

void Batch::clear() {
  for (Script* script : {&trial_, &commit_}) {
    script->call.clear();
    script->changes.clear();
  }
  typed_keys_.clear();
  permitted_.clear();
  recycle(plain_);
  plain_count_ = 0;
  upkeep_.clear();
  kept_up_keys_.clear();
}

std::size_t Batch::bytes() const noexcept {
  return plain_.size() + unlinks_.bytes() + strings_.bytes() + others_.size() + pushes_.bytes() + commit_.call.bytes();
}

}  // namespace rowtap::redis
