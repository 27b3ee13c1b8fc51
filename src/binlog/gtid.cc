#include "binlog/gtid.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/digits.h"
#include "base/fail.h"
#include "base/hex.h"
#include "base/parse_number.h"
#include "base/words.h"
#include "binlog/varint.h"

namespace rowtap {
namespace {

constexpr std::uint64_t kMaxMySqlNumber = (std::uint64_t{1} << 63) - 2;
// A set with tags has this byte at both ends of its eight-byte count.
constexpr std::uint64_t kTaggedFormat = 1;

template <typename Number>
bool parse_into(std::string_view text, Number& number, int base = 10) {
  const std::optional<Number> parsed = parse_number<Number>(text, base);
  if (parsed) number = *parsed;
  return parsed.has_value();
}

void append_number(std::string& out, std::uint64_t number) {
  std::array<char, 20> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_uuid(std::string& out, const Uuid& uuid) {
  std::array<char, 36> text{};
  out.append(text.data(), write_uuid_text(text.data(), uuid));
}

bool parse_uuid(std::string_view text, Uuid& uuid) {
  if (text.size() != 36) return false;
  std::size_t at = 0;
  for (std::size_t i = 0; i < uuid.size(); ++i, at += 2) {
    if (uuid_has_dash_before(i) && text[at++] != '-') return false;
    if (!parse_into(text.substr(at, 2), uuid[i], 16)) return false;
  }
  return true;
}

// Servers break long sets into lines, and the mysql client's batch mode shows each break as a backslash and an n.
std::string normalised(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto code = static_cast<unsigned char>(text[i]);
    if (text.substr(i).starts_with("\\n")) {
      ++i;
    } else if (std::isspace(code) == 0) {
      result += static_cast<char>(std::tolower(code));
    } else if (!result.empty() && std::isalnum(static_cast<unsigned char>(result.back())) != 0 && i + 1 < text.size() &&
               std::isalnum(static_cast<unsigned char>(text[i + 1])) != 0) {
      result += ' ';  // Never join two numbers into one.
    }
  }
  return result;
}

void append_u64(std::string& out, std::uint64_t value) { out.append(reinterpret_cast<const char*>(&value), 8); }

}  // namespace

bool is_gtid_tag(std::string_view tag) noexcept {
  const auto is_letter = [](char c) { return c == '_' || (c >= 'a' && c <= 'z'); };
  return !tag.empty() && tag.size() <= 32 && is_letter(tag.front()) &&
         std::ranges::all_of(tag, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

std::optional<Gtid> Gtid::parse(std::string_view text) {
  if (const auto gtids = parse_mariadb_gtids(text); gtids && gtids->size() == 1) return gtids->front();
  const auto parts = split_at(':', text);
  Gtid gtid{.tag = std::string(parts.size() == 3 ? parts[1] : "")};
  const bool has_its_parts = parts.size() == 2 || is_gtid_tag(gtid.tag);
  if (!has_its_parts || !parse_uuid(parts[0], gtid.uuid) || !parse_into(parts.back(), gtid.number)) return std::nullopt;
  return gtid;
}

void Gtid::append_to(std::string& out) const {
  std::array<char, 64> text;
  char* next = text.data();
  if (flavor == Flavor::kMariaDb) {
    *(next = write_unsigned(next, domain)) = '-';
    *(next = write_unsigned(next + 1, server_id)) = '-';
  } else {
    *(next = write_uuid_text(next, uuid)) = ':';
    if (!tag.empty()) {
      out.append(text.data(), next + 1).append(tag);
      *(next = text.data()) = ':';
    }
  }
  out.append(text.data(), static_cast<std::size_t>(write_unsigned(next + 1, number) - text.data()));
}

std::optional<std::vector<Gtid>> parse_mariadb_gtids(std::string_view text) {
  std::vector<Gtid> gtids;
  const std::string clean = normalised(text);
  for (const std::string_view item : split_at(',', clean)) {
    if (item.empty()) continue;
    const auto parts = split_at('-', item);
    Gtid& gtid = gtids.emplace_back(Gtid{.flavor = Flavor::kMariaDb});
    if (parts.size() != 3 || !parse_into(parts[0], gtid.domain) || !parse_into(parts[1], gtid.server_id) ||
        !parse_into(parts[2], gtid.number)) {
      return std::nullopt;
    }
  }
  return gtids;
}

std::optional<GtidSet> GtidSet::parse(std::string_view text) {
  GtidSet set;
  if (const auto gtids = parse_mariadb_gtids(text)) {
    for (const Gtid& gtid : *gtids) {
      if (!set.contains(gtid)) set.add(gtid);
    }
    return set;
  }
  const std::string clean = normalised(text);
  for (const std::string_view item : split_at(',', clean)) {
    if (!item.empty() && !set.add_mysql_text(item)) return std::nullopt;
  }
  return set;
}

bool GtidSet::add_mysql_text(std::string_view text) {
  const auto parts = split_at(':', text);
  Origin origin;
  if (parts.size() < 2 || !parse_uuid(parts[0], origin.uuid) || is_gtid_tag(parts.back())) return false;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    if (is_gtid_tag(part)) {
      origin.tag = part;
      continue;
    }
    const auto ends = split_at('-', part);
    Interval interval;
    if (ends.size() > 2 || !parse_into(ends.front(), interval.first) || !parse_into(ends.back(), interval.last) ||
        interval.first == 0 || interval.first > interval.last || interval.last > kMaxMySqlNumber) {
      return false;
    }
    insert(intervals_[origin], interval);
  }
  return true;
}

GtidSet GtidSet::decode(Bytes bytes) {
  GtidSet set;
  if (bytes.empty()) return set;
  ByteReader reader(bytes);
  std::uint64_t count = reader.u64();
  const std::uint64_t format = count >> 56;
  if (format > kTaggedFormat) fail(ErrorKind::kUnsupported, "the GTID set has the unknown format {}", format);
  if (format == kTaggedFormat) count = count << 8 >> 16;
  for (; count > 0; --count) {
    Origin origin{reader.read<Uuid>()};
    if (format == kTaggedFormat) origin.tag = reader.text(read_varint(reader));
    if (!origin.tag.empty() && !is_gtid_tag(origin.tag)) fail(ErrorKind::kCorrupt, "a GTID's tag is invalid");
    for (std::uint64_t intervals = reader.u64(); intervals > 0; --intervals) {
      const std::uint64_t first = reader.u64();
      const std::uint64_t end = reader.u64();
      if (first == 0 || end <= first) fail(ErrorKind::kCorrupt, "a GTID interval is invalid");
      insert(set.intervals_[origin], {first, end - 1});
    }
  }
  return set;
}

std::string GtidSet::to_string() const {
  std::string text;
  const Uuid* previous = nullptr;
  for (const auto& [origin, intervals] : intervals_) {
    if (previous == nullptr || *previous != origin.uuid) {
      if (previous != nullptr) text += ',';
      append_uuid(text, origin.uuid);
    }
    previous = &origin.uuid;
    if (!origin.tag.empty()) text += ':' + origin.tag;
    for (const Interval& interval : intervals) {
      append_number(text += ':', interval.first);
      if (interval.last != interval.first) append_number(text += '-', interval.last);
    }
  }
  for (const auto& [domain, gtid] : domains_) {
    if (!text.empty()) text += ',';
    gtid.append_to(text);
  }
  return text;
}

std::string GtidSet::encode(Flavor flavor) const {
  if (flavor == Flavor::kMariaDb) return to_string();
  // Servers before 8.3 know the plain format alone, so the other is used only where a tag needs it.
  const bool tagged = std::ranges::any_of(intervals_, [](const auto& entry) { return !entry.first.tag.empty(); });
  std::string bytes;
  append_u64(bytes, tagged ? kTaggedFormat << 56 | intervals_.size() << 8 | kTaggedFormat : intervals_.size());
  for (const auto& [origin, intervals] : intervals_) {
    bytes.append(origin.uuid.begin(), origin.uuid.end());
    if (tagged) bytes += static_cast<char>(origin.tag.size() << 1) + origin.tag;
    append_u64(bytes, intervals.size());
    for (const Interval& interval : intervals) {
      append_u64(bytes, interval.first);
      append_u64(bytes, interval.last + 1);
    }
  }
  return bytes;
}

void GtidSet::insert(Intervals& intervals, Interval added) {
  const auto from = std::ranges::lower_bound(intervals, added.first - 1, {}, &Interval::last);
  auto to = from;
  for (; to != intervals.end() && to->first - 1 <= added.last; ++to) {
    added = {std::min(added.first, to->first), std::max(added.last, to->last)};
  }
  if (from == to) {
    intervals.insert(from, added);
  } else {
    *from = added;
    intervals.erase(from + 1, to);
  }
}

void GtidSet::add(const Gtid& gtid) {
  if (gtid.flavor == Flavor::kMariaDb) {
    domains_[gtid.domain] = gtid;
    return;
  }
  // A stream adds one number after another, so each is tried as the successor of an origin's last.
  constexpr std::size_t kFewOrigins = 8;
  for (auto each = intervals_.begin(); intervals_.size() <= kFewOrigins && each != intervals_.end(); ++each) {
    std::uint64_t& last = each->second.back().last;
    if (last + 1 != gtid.number || each->first.uuid != gtid.uuid || each->first.tag != gtid.tag) continue;
    last = gtid.number;
    return;
  }
  insert(intervals_[{gtid.uuid, gtid.tag}], {gtid.number, gtid.number});
}

void GtidSet::unite(const GtidSet& other) {
  for (const auto& [origin, intervals] : other.intervals_) {
    for (const Interval interval : Intervals(intervals)) insert(intervals_[origin], interval);
  }
  for (const auto& [domain, gtid] : other.domains_) {
    if (!contains(gtid)) add(gtid);
  }
}

void GtidSet::remove(const Gtid& gtid) {
  if (gtid.flavor == Flavor::kMariaDb) {
    domains_.erase(gtid.domain);
    return;
  }
  const auto found = intervals_.find({gtid.uuid, gtid.tag});
  if (found == intervals_.end()) return;
  Intervals rest;
  for (const auto [first, last] : found->second) {
    if (first < gtid.number) rest.push_back({first, std::min(last, gtid.number - 1)});
    if (last > gtid.number) rest.push_back({std::max(first, gtid.number + 1), last});
  }
  found->second = std::move(rest);
  if (found->second.empty()) intervals_.erase(found);
}

bool GtidSet::covers(const Origin& origin, Interval wanted) const {
  const auto found = intervals_.find(origin);
  if (found == intervals_.end()) return false;
  const auto around = std::ranges::lower_bound(found->second, wanted.last, {}, &Interval::last);
  return around != found->second.end() && around->first <= wanted.first;
}

bool GtidSet::contains(const Gtid& gtid) const {
  if (gtid.flavor == Flavor::kMySql) return covers({gtid.uuid, gtid.tag}, {gtid.number, gtid.number});
  const auto found = domains_.find(gtid.domain);
  return found != domains_.end() && found->second.number >= gtid.number;
}

bool GtidSet::contains(const GtidSet& other) const {
  for (const auto& [origin, intervals] : other.intervals_) {
    for (const Interval interval : intervals) {
      if (!covers(origin, interval)) return false;
    }
  }
  return std::ranges::all_of(other.domains_, [this](const auto& entry) { return contains(entry.second); });
}

bool GtidSet::lacks_a_beginning() const noexcept {
  return std::ranges::any_of(intervals_, [](const auto& entry) { return entry.second.front().first > 1; });
}

std::optional<Flavor> GtidSet::flavor() const noexcept {
  if (empty()) return std::nullopt;
  return domains_.empty() ? Flavor::kMySql : Flavor::kMariaDb;
}

}  // namespace rowtap
