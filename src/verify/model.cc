#include "verify/model.h"

#include <utility>

namespace rowtap::verify {
namespace {

using Finding = SinkVerifier::Finding;
using Row = Scratch::Row;

constexpr const char* kSchema = R"(
CREATE TABLE expected (key, kind, part, row, digest, size, may_expire, recipe, content,
                       PRIMARY KEY (key, kind, part, row)) WITHOUT ROWID;
CREATE TABLE allowed (key, kind, part, digest, tick, PRIMARY KEY (key, kind, part, digest)) WITHOUT ROWID;
CREATE INDEX by_tick ON allowed (tick);
CREATE TABLE suspects (key, kind, part, size, PRIMARY KEY (key, kind, part)) WITHOUT ROWID;
CREATE TABLE refused (row INTEGER PRIMARY KEY, reason))";

constexpr std::int64_t kPageSlots = 1000;
constexpr std::size_t kPageBytes = std::size_t{4} << 20;

}  // namespace

Digest digest_of(std::string_view bytes) noexcept {
  const auto digest = static_cast<Digest>(std::hash<std::string_view>()(bytes));
  return digest == kAbsent ? 1 : digest;
}

Model::Model(bool keeps_contents) : scratch_(kSchema), keeps_contents_(keeps_contents) {}

void Model::put(const SlotEntry& entry, Digest row) {
  const Slot& slot = entry.slot;
  scratch_.run("REPLACE INTO expected VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
               {slot.key, slot.kind, slot.part, row, digest_of(entry.content), std::ssize(entry.content),
                entry.may_expire ? 1 : 0, entry.recipe, keeps_contents_ ? entry.content : std::string_view()});
}

Digest Model::held_by(const Slot& slot, Digest row) {
  Digest held = kAbsent;
  scratch_.run("SELECT digest FROM expected WHERE key = ? AND kind = ? AND part = ? AND row = ?",
               {slot.key, slot.kind, slot.part, row}, [&](const Row& found) { held = found.number(0); });
  return held;
}

void Model::remove(const Slot& slot, Digest row) {
  scratch_.run("DELETE FROM expected WHERE key = ? AND kind = ? AND part = ? AND row = ?",
               {slot.key, slot.kind, slot.part, row});
}

void Model::allow(const Slot& slot, Digest content, Tick tick) {
  scratch_.run("REPLACE INTO allowed VALUES (?, ?, ?, ?, ?)", {slot.key, slot.kind, slot.part, content, tick});
}

void Model::forget_up_to(Tick passed) { scratch_.run("DELETE FROM allowed WHERE tick <= ?", {passed}); }

void Model::put_refused(Digest row, std::string_view reason) {
  has_refused_ = true;
  scratch_.run("REPLACE INTO refused VALUES (?, ?)", {row, reason});
}

void Model::remove_refused(Digest row) {
  if (has_refused_) scratch_.run("DELETE FROM refused WHERE row = ?", {row});
}

void Model::visit_refused(const std::function<void(std::string_view, std::uint64_t)>& visit) {
  scratch_.run("SELECT reason, count(*) FROM refused GROUP BY reason", {},
               [&](const Row& row) { visit(row.text(0), static_cast<std::uint64_t>(row.number(1))); });
}

bool Model::expects(const Slot& slot) {
  return scratch_.run("SELECT 1 FROM expected WHERE key = ? AND kind = ? AND part = ? LIMIT 1",
                      {slot.key, slot.kind, slot.part});
}

// Two ranges, so that it need not pass over the many parts of a large key.
bool Model::is_of_another_kind(const Slot& slot) {
  return scratch_.run(
      "SELECT 1 FROM expected WHERE key = ?1 AND kind < ?2 "
      "UNION ALL SELECT 1 FROM expected WHERE key = ?1 AND kind > ?2 "
      "UNION ALL SELECT 1 FROM allowed WHERE key = ?1 AND kind < ?2 "
      "UNION ALL SELECT 1 FROM allowed WHERE key = ?1 AND kind > ?2 LIMIT 1",
      {slot.key, slot.kind});
}

Verdict Model::judge(const Slot& slot, Finding finding, Digest content) {
  const Digest found = finding == Finding::kPresent ? content : kAbsent;
  bool matches = false;
  const bool is_expected =
      scratch_.run("SELECT digest, may_expire FROM expected WHERE key = ? AND kind = ? AND part = ?",
                   {slot.key, slot.kind, slot.part}, [&](const Row& row) {
                     matches |= row.number(0) == found || (finding == Finding::kAbsent && row.number(1) != 0);
                   });
  if (matches || (!is_expected && found == kAbsent)) return Verdict::kEqual;
  if (scratch_.run("SELECT 1 FROM allowed WHERE key = ? AND kind = ? AND part = ? AND digest = ?",
                   {slot.key, slot.kind, slot.part, found})) {
    return Verdict::kEqual;
  }
  if (!is_expected) return is_of_another_kind(slot) ? Verdict::kEqual : Verdict::kExtra;
  if (finding == Finding::kOtherKind) return Verdict::kOtherKind;
  return finding == Finding::kAbsent ? Verdict::kMissing : Verdict::kStale;
}

std::optional<SinkVerifier::Fix> Model::fix_for(const Slot& slot) {
  if (is_of_another_kind(slot) || scratch_.run("SELECT 1 FROM allowed WHERE key = ? AND kind = ? AND part = ? LIMIT 1",
                                               {slot.key, slot.kind, slot.part})) {
    return std::nullopt;
  }
  SinkVerifier::Fix fix{.entry = {.slot = slot}};
  fix.removes = !scratch_.run("SELECT recipe, content FROM expected WHERE key = ? AND kind = ? AND part = ? LIMIT 1",
                              {slot.key, slot.kind, slot.part}, [&](const Row& row) {
                                fix.entry.recipe = static_cast<int>(row.number(0));
                                fix.entry.content = row.text(1);
                              });
  return fix;
}

void Model::suspect(const Slot& slot) {
  scratch_.run(
      "REPLACE INTO suspects SELECT ?1, ?2, ?3, max(size) FROM expected WHERE key = ?1 AND kind = ?2 AND part = ?3",
      {slot.key, slot.kind, slot.part});
}

void Model::clear_suspicion(const Slot& slot) {
  scratch_.run("DELETE FROM suspects WHERE key = ? AND kind = ? AND part = ?", {slot.key, slot.kind, slot.part});
}

bool Model::next_expected(std::vector<Slot>& page) {
  return next_page(
      "SELECT key, kind, part, max(size) FROM expected WHERE (key, kind, part) > (?, ?, ?) GROUP BY key, kind, part "
      "ORDER BY key, kind, part LIMIT ?",
      page);
}

bool Model::next_suspects(std::vector<Slot>& page) {
  return next_page(
      "SELECT key, kind, part, size FROM suspects WHERE (key, kind, part) > (?, ?, ?) ORDER BY key, kind, part LIMIT ?",
      page);
}

bool Model::next_page(const char* sql, std::vector<Slot>& page) {
  const Slot last = page.empty() ? Slot{.kind = -1} : std::move(page.back());
  page.clear();
  std::size_t bytes = 0;
  return scratch_.run(sql, {last.key, last.kind, last.part, kPageSlots}, [&](const Row& row) {
    if (bytes >= kPageBytes) return;
    page.push_back({std::string(row.text(0)), static_cast<int>(row.number(1)), std::string(row.text(2))});
    bytes += row.text(0).size() + row.text(2).size() + static_cast<std::size_t>(row.number(3));
  });
}

}  // namespace rowtap::verify
