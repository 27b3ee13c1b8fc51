#include "sink/redis/checkpoint.h"

#include <algorithm>
#include <random>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

constexpr std::string_view kCopyPrefix = "copy:";

constexpr std::string_view kClaim = R"(local key = KEYS[1]
local held = redis.call('TYPE', key).ok
local version = held == 'hash' and redis.call('HEXISTS', key, 'writer') == 1 and redis.call('HGET', key, 'version')
if held ~= 'none' and version ~= '1' then return {'version', version} end
redis.call('HSET', key, 'version', '1', 'writer', ARGV[1])
redis.call('HINCRBY', key, 'epoch', 1)
redis.call('HINCRBY', key, 'batch', 0)
return redis.call('HGETALL', key))";

// KEYS: the checkpoint, then the keys with a type. ARGV: the writer; the batch; a letter for each type; how many words
// are only for the check of permissions; then commands, each behind its number of words.
// One EXISTS costs a third of a TYPE for each key, and most inserts find nothing. Redis 6 can't check permissions.
// A list and a stream that the batch would create at one key must be found before the first is appended to.
constexpr std::string_view kGuardedCall = R"(local call, K, A = redis.call, KEYS, ARGV
local held = call('TYPE', K[1]).ok == 'hash' and call('HMGET', K[1], 'writer', 'batch') or {}
if held[1] ~= A[1] or held[2] ~= A[2] then return {not held[1] and 'gone' or held[1] ~= A[1] and 'taken' or 'moved'} end
local types = {[104] = 'hash', [115] = 'set', [122] = 'zset', [108] = 'list', [120] = 'stream'}
for first = 2, #K, 100 do
  local last = math.min(first + 99, #K)
  if call('EXISTS', unpack(K, first, last)) > 0 then
    for i = first, last do
      local found = call('TYPE', K[i]).ok
      if found ~= 'none' and found ~= types[A[3]:byte(i - 1)] then
        return {'type', i - 2, K[i], types[A[3]:byte(i - 1)], found}
      end
    end
  end
end
if A[3]:find('l') and A[3]:find('x') then
  local logs = {}
  for i = 2, #K do
    local wanted = types[A[3]:byte(i - 1)]
    if wanted == 'list' or wanted == 'stream' then
      if logs[K[i]] then return {'type', i - 2, K[i], wanted, logs[K[i]]} end
      logs[K[i]] = wanted
    end
  end
end
local i, allowed = 5, rawget(redis, 'acl_check_cmd')
while allowed and i <= #A do
  if not allowed(unpack(A, i + 1, i + A[i])) then return {'denied', A[i + 1], A[i + 2]} end
  i = i + A[i] + 1
end
i = 5 + A[4]
while i <= #A do
  call(unpack(A, i + 1, i + A[i]))
  i = i + A[i] + 1
end
return {'done'})";

}  // namespace

// A tag in the configured key would prevail, so the copies go without it.
std::string copy_stem(std::string key) {
  std::ranges::replace(key, '{', '(');
  return key + ":{";
}

bool is_checkpoint(std::string_view key, const std::string& checkpoint_key) {
  return key == checkpoint_key || key.starts_with(copy_stem(checkpoint_key));
}

bool is_any_checkpoint(std::string_view key, const std::vector<std::string>& others) {
  const auto is_of = [&](const std::string& other) { return is_checkpoint(key, other); };
  return key.starts_with(kCheckpointPrefix) || std::ranges::any_of(others, is_of);
}

std::string copy_field(std::string_view key) { return fmt::format("{}{}", kCopyPrefix, key); }

std::string new_writer() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}", source(), source(), source());
}

std::string_view claim_script() noexcept { return kClaim; }

Checkpoint read_claim(const Reply& reply, std::string_view key) {
  const std::string& version = reply.field("version").text;
  if (version != "1" && parse_number<unsigned>(version)) {
    fail(ErrorKind::kState, "the checkpoint {} in Redis has version {}, from a newer rowtap; run that one",
         printable(key), version);
  }
  const auto batch = parse_number<std::uint64_t>(reply.field("batch").text);
  if (version != "1" || !batch) {
    fail(ErrorKind::kSink, "the key {} in Redis is not rowtap's checkpoint; delete it, or set checkpoint_key",
         printable(key));
  }
  Checkpoint checkpoint{.batch = *batch};
  for (std::size_t i = 0; i < reply.items.size(); i += 2) {
    const std::string& name = reply[i].text;
    if (name == "position") {
      checkpoint.position = reply[i + 1].text;
    } else if (name.starts_with(kCopyPrefix)) {
      checkpoint.copies.push_back(name.substr(kCopyPrefix.size()));
    } else if (name.find(':') != std::string::npos) {
      checkpoint.notes.insert(name);
    }
  }
  return checkpoint;
}

void GuardedCall::require_type(std::string_view key, std::string_view type) {
  keys_.add(key);
  types_ += type == "stream" ? 'x' : type.front();
}

void GuardedCall::require_permission(Command command) {
  probes_.add_number(command.size());
  probes_.add_all(command);
}

void GuardedCall::add(Command head, const Words& more) {
  commands_.add_number(head.size() + more.count());
  commands_.add_all(head);
  commands_.add_all(more);
}

void GuardedCall::add_all(const GuardedCall& other) { commands_.add_all(other.commands_); }

void GuardedCall::clear() {
  keys_.clear();
  types_.clear();
  probes_.clear();
  commands_.clear();
}

void GuardedCall::append_to(Buffer& out, std::string_view key, std::string_view writer, std::uint64_t batch) const {
  scratch_.add_number(keys_.count() + 1);
  scratch_.add(key);
  scratch_.add_all(keys_);
  scratch_.add(writer);
  scratch_.add_number(batch);
  scratch_.add(types_);
  scratch_.add_number(probes_.count());
  scratch_.add_all(probes_);
  scratch_.add_all(commands_);
  scratch_.append_to(out, {"EVAL", kGuardedCall});
  scratch_.clear();
}

std::optional<GuardedCall::WrongType> GuardedCall::read_outcome(const Reply& reply, std::string_view server,
                                                                std::string_view key) {
  const std::string& outcome = reply[0].text;
  if (outcome == "done") return std::nullopt;
  if (outcome == "type") {
    return WrongType{static_cast<std::size_t>(reply[1].integer), reply[2].text, reply[3].text, reply[4].text};
  }
  if (outcome == "denied") {
    fail(ErrorKind::kAccess, "{}: NOPERM: the user may not run {} on {}; allow it with ACL SETUSER", server,
         printable(reply[1].text), printable(reply[2].text));
  }
  std::string_view what = "is not as this pipe left it";
  if (outcome == "gone") what = "has vanished";
  if (outcome == "taken") what = "was claimed by another writer; does a second rowtap run a pipe of this name?";
  fail(ErrorKind::kConnection, "{}: the checkpoint {} {}", server, printable(key), what);
}

}  // namespace rowtap::redis
