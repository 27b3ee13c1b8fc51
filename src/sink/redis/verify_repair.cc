#include "sink/redis/verify_repair.h"

#include <algorithm>
#include <thread>

#include "sink/redis/verify_hold.h"
#include "sink/redis/verify_slots.h"

namespace rowtap::redis {
namespace {

using namespace std::chrono_literals;

// KEYS: the checkpoint. ARGV: its writer and batch.
constexpr std::string_view kIfUnmoved = R"(local held = redis.call('HMGET', KEYS[1], 'writer', 'batch')
if held[1] ~= ARGV[1] or held[2] ~= ARGV[2] then return 0 end
local i = 3
)";

// KEYS: the key to repair. ARGV: the deadline.
constexpr std::string_view kIfInTime = R"(local time = redis.call('TIME')
if time[1] * 1000 + time[2] / 1000 >= tonumber(ARGV[1]) then return 0 end
local i = 2
)";

// Then for each fix: its key; its type; 1 if a key of another type must yield; how many words follow; and commands,
// each behind its number of words.
constexpr std::string_view kApply = R"(while i <= #ARGV do
  local key, found, last = ARGV[i], redis.call('TYPE', ARGV[i]).ok, i + 3 + ARGV[i + 3]
  local fits = found == 'none' or found == ARGV[i + 1]
  if not fits and ARGV[i + 2] == '1' then fits = redis.call('UNLINK', key) end
  i = i + 4
  while fits and i <= last do
    redis.call(unpack(ARGV, i + 1, i + ARGV[i]))
    i = i + ARGV[i] + 1
  end
  i = last + 1
end
return 1)";

// Leaves room for clocks that run apart, and for the script itself.
constexpr std::chrono::milliseconds kTimeToRepair = kLongestHold * 3 / 4;

std::uint64_t number_in(const Reply& reply) { return parse_number<std::uint64_t>(reply.text).value_or(0); }

Words script_for(std::string_view guard, std::string_view key) {
  Words words;
  words.add_all({"EVAL", std::string(guard).append(kApply), "1", key});
  return words;
}

}  // namespace

SinkStanding standing_from(const Reply& fields, std::string_view key, bool is_cluster) {
  if (fields.items.empty()) return {};
  Checkpoint checkpoint = read_claim(fields, key);
  const auto is_due = [](const std::string& note) { return note.starts_with(kDuePrefix); };
  return {.checkpoint = std::move(checkpoint.position),
          .writer = fields.field("writer").text,
          .is_sweeping = std::ranges::any_of(checkpoint.notes, is_due),
          .may_be_ahead = is_cluster};
}

std::optional<SinkStanding> Repair::begin(std::span<const Slot> slots) {
  link_->require_master();
  if (link_->is_cluster() && !hold_pipe(slots)) return std::nullopt;
  const auto patience_ends = std::chrono::steady_clock::now() + kTimeToRepair / 2;
  for (;; std::this_thread::sleep_for(500us)) {
    checkpoint_ = link_->call(key_, {"HGETALL", key_});
    if (!link_->is_cluster() || number_in(checkpoint_.field("writing")) <= number_in(checkpoint_.field("batch"))) {
      return standing_from(checkpoint_, key_, link_->is_cluster());
    }
    if (std::chrono::steady_clock::now() > patience_ends) break;
  }
  release_pipe();
  return std::nullopt;
}

// The clocks are read first, so each deadline comes before the end of the hold however they are set.
bool Repair::hold_pipe(std::span<const Slot> slots) {
  deadlines_.clear();
  for (const Slot& slot : slots) {
    append_command(link_->add(slot.key), {"EVAL", "return redis.call('TIME')", "1", slot.key});
  }
  link_->run([&](std::size_t number, const Reply& time, const Connection& node) {
    if (time.is_error()) node.reject(time);
    deadlines_[slots[number].key] = number_in(time[0]) * 1000 + number_in(time[1]) / 1000 + kTimeToRepair.count();
  });
  hold_ = link_->call(key_, {"EVAL", hold_script(), "1", key_}).text;
  if (hold_.empty()) std::this_thread::sleep_for(10ms);
  return !hold_.empty();
}

// The pause gives a pipe that waits its turn.
void Repair::release_pipe() {
  link_->call(key_, {"EVAL", release_script(), "1", key_, hold_});
  std::this_thread::sleep_for(3ms);
}

void Repair::add_commands(Words& words, const SinkVerifier::Fix& fix, const std::vector<const Rule*>& rules) {
  const Slot& slot = fix.entry.slot;
  Words commands;
  const auto add = [&](Command command) {
    commands.add_number(command.size());
    commands.add_all(command);
  };
  if (!fix.removes) {
    const Write write{.rule = rules.at(static_cast<std::size_t>(fix.entry.recipe)), .entry = entry_from(fix.entry)};
    commands_.spell(write);
    for (std::size_t i = 0; i < commands_.size(); ++i) add(commands_[i]);
  } else if (kind_of(slot) == SlotKind::kField) {
    add({"HDEL", slot.key, slot.part});
  } else if (kind_of(slot) == SlotKind::kMember || kind_of(slot) == SlotKind::kScoredMember) {
    add({kind_of(slot) == SlotKind::kMember ? "SREM" : "ZREM", slot.key, slot.part});
  } else {
    add({"UNLINK", slot.key});
  }
  words.add_all({slot.key, type_of(kind_of(slot)), fix.removes ? "0" : "1"});
  words.add_number(commands.count());
  words.add_all(commands);
}

bool Repair::commit(std::span<const SinkVerifier::Fix> fixes, const std::vector<const Rule*>& rules) {
  if (link_->is_cluster()) {
    for (const SinkVerifier::Fix& fix : fixes) {
      const std::string& key = fix.entry.slot.key;
      Words words = script_for(kIfInTime, key);
      words.add_number(deadlines_.at(key));
      add_commands(words, fix, rules);
      words.append_to(link_->add(key));
    }
  } else if (!fixes.empty()) {
    Words words = script_for(kIfUnmoved, key_);
    words.add_all({checkpoint_.field("writer").text, checkpoint_.field("batch").text});
    for (const SinkVerifier::Fix& fix : fixes) add_commands(words, fix, rules);
    words.append_to(link_->add(key_));
  }
  bool is_done = true;
  link_->run([&](std::size_t, const Reply& reply, const Connection& node) {
    // In a slot that is being moved, a key that was just unlinked belongs to the other node.
    if (reply.is_error() && reply.text.find("non local key") == std::string::npos) node.reject(reply);
    is_done &= reply.integer == 1;
  });
  if (link_->is_cluster()) release_pipe();
  return is_done;
}

}  // namespace rowtap::redis
