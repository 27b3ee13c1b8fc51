#include "sink/redis/commands.h"

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

using Type = Rule::Type;

// Scripts are sent whole, since a NOSCRIPT in a transaction would fail one command and let the others pass.

// ARGV: the time to live or nothing, then names and values. Lua can unpack fewer than 8,000 values.
constexpr std::string_view kReplaceHash = R"(local key, kept = KEYS[1], {}
for i = 2, #ARGV, 2000 do redis.call('HSET', key, unpack(ARGV, i, math.min(i + 1999, #ARGV))) end
if redis.call('HLEN', key) * 2 >= #ARGV then
  for i = 2, #ARGV, 2 do kept[ARGV[i]] = true end
  for _, name in ipairs(redis.call('HKEYS', key)) do if not kept[name] then redis.call('HDEL', key, name) end end
end
if ARGV[1] == '' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ARGV[1]) end)";

// ARGV: the names and values of the primary key.
constexpr std::string_view kRemoveOwnHash = R"(if redis.call('TYPE', KEYS[1]).ok ~= 'hash' then return end
for i = 1, #ARGV, 2 do
  local held = redis.call('HGET', KEYS[1], ARGV[i])
  if held and held ~= ARGV[i + 1] then return end
end
redis.call('UNLINK', KEYS[1]))";

// ARGV: `string` or `hash`; the field; `text` and the value, or `json` and the primary key's members in two halves.
constexpr std::string_view kRemoveOwnValue = R"(if redis.call('TYPE', KEYS[1]).ok ~= ARGV[1] then return end
local in_hash = ARGV[1] == 'hash'
local held
if in_hash then held = redis.call('HGET', KEYS[1], ARGV[2]) else held = redis.call('GET', KEYS[1]) end
if not held or ARGV[3] == 'text' and held ~= ARGV[4] then return end
held = ',' .. held:sub(2, -2) .. ','
for i = 4, #ARGV - 1, 2 do
  local name = ',' .. ARGV[i]
  if held:find(name, 1, true) and not held:find(name .. ARGV[i + 1] .. ',', 1, true) then return end
end
if in_hash then redis.call('HDEL', KEYS[1], ARGV[2]) else redis.call('UNLINK', KEYS[1]) end)";

}  // namespace

void Commands::spell(const Write& write) {
  words_.clear();
  starts_.clear();
  switch (write.action) {
    case Write::Action::kPut:
      return spell_put(*write.rule, write.entry);
    case Write::Action::kRemove:
      return spell_remove(*write.rule, write.entry);
    case Write::Action::kRemoveIfOwn:
      return spell_remove_if_own(*write.rule, write.entry);
  }
}

Command Commands::operator[](std::size_t index) const noexcept {
  const std::size_t end = index + 1 < starts_.size() ? starts_[index + 1] : words_.size();
  return Command(words_.data() + starts_[index], end - starts_[index]);
}

void Commands::add(Command command) {
  starts_.push_back(words_.size());
  words_.insert(words_.end(), command.begin(), command.end());
}

void Commands::add_fields(const Fields& fields) {
  for (std::size_t i = 0; i < fields.word_count(); ++i) words_.push_back(fields.word(i));
}

void Commands::spell_put(const Rule& rule, const Entry& entry) {
  const std::string_view key = entry.key.text();
  const std::string_view part = entry.part.text();
  const std::string_view value = entry.value.text();
  const std::string_view ttl = rule.ttl_milliseconds;
  if (rule.type == Type::kString) return ttl.empty() ? add({"SET", key, value}) : add({"SET", key, value, "PX", ttl});
  if (rule.is_row_hash() && hash_way_ == HashWay::kScript) {
    add({"EVAL", kReplaceHash, "1", key, ttl});
    return add_fields(entry.fields);
  }
  if (rule.is_row_hash()) {
    add({"UNLINK", key});
    add({"HSET", key});
    add_fields(entry.fields);
  } else if (rule.type == Type::kHash) {
    add({"HSET", key, part, value});
  } else if (rule.type == Type::kSet) {
    add({"SADD", key, part});
  } else if (rule.type == Type::kZset) {
    add({"ZADD", key, value, part});
  } else if (rule.type == Type::kList) {
    add({"RPUSH", key, value});
    if (!rule.max_length.empty()) add({"LTRIM", key, rule.oldest_kept, "-1"});
  } else if (rule.type == Type::kStream && rule.max_length.empty()) {
    add({"XADD", key, "*", part, value});
  } else if (rule.type == Type::kStream) {
    add({"XADD", key, "MAXLEN", rule.max_length, "*", part, value});
  } else {
    add({"PUBLISH", key, value});
  }
  if (!ttl.empty()) add({"PEXPIRE", key, ttl});
}

void Commands::spell_remove(const Rule& rule, const Entry& entry) {
  if (rule.has_members()) return add({rule.type == Type::kSet ? "SREM" : "ZREM", entry.key.text(), entry.part.text()});
  rule.field ? add({"HDEL", entry.key.text(), entry.part.text()}) : add({"UNLINK", entry.key.text()});
}

void Commands::spell_remove_if_own(const Rule& rule, const Entry& entry) {
  if (rule.is_row_hash()) {
    add({"EVAL", kRemoveOwnHash, "1", entry.key.text()});
  } else {
    add({"EVAL", kRemoveOwnValue, "1", entry.key.text(), rule.type_name(), entry.part.text(),
         rule.value ? "text" : "json"});
  }
  rule.value ? words_.push_back(entry.value.text()) : add_fields(entry.fields);
}

Refusal wrong_type(std::string_view key, std::string_view wanted, std::string_view found, std::size_t change_index) {
  return {fmt::format("WRONGTYPE: the key {} holds {}, where a rule wants a {}; delete the key, or change the rule",
                      printable(key), found.empty() ? "another type" : "a " + printable(found), wanted),
          change_index};
}

}  // namespace rowtap::redis
