#include "pipe/refused_change.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/buffer.h"
#include "base/words.h"
#include "change/value_text.h"
#include "rowtap/json_writer.h"
#include "source/bound.h"
#include "state/disk_file.h"

namespace rowtap {
namespace {

std::string key_text(const Change& change) {
  if (change.table == nullptr) return {};
  const Row row = change.before.empty() ? change.after : change.before;
  Buffer text;
  for (const std::size_t column : change.table->primary_key) {
    text.append(std::string_view(text.size() == 0 ? "" : ", "));
    text.append(change.table->columns[column].name + " = ");
    append_plain_text(text, row[column]);
  }
  return printable(text.text());
}

std::string describe(const Change& change, const std::string& key) {
  constexpr std::size_t kMostKeyBytes = 200;
  std::string text = fmt::format("the {} of {}{}{}", to_string(change.operation), change.database,
                                 change.table_name.empty() ? "" : ".", change.table_name);
  if (!key.empty()) text += fmt::format(" ({}{})", key.substr(0, kMostKeyBytes), key.size() > kMostKeyBytes ? "…" : "");
  if (change.operation == Operation::kRead) return text + " in a snapshot";
  const Transaction& transaction = *change.transaction;
  return fmt::format("{} in {}, seq {}, at {}:{}", text, transaction.id, change.seq, transaction.file,
                     transaction.offset);
}

std::string json_of(const Change& change) {
  JsonWriter writer;
  writer.append(change);
  return std::string(without_blanks(writer.text()));
}

}  // namespace

ChangeName name_of(const Change& change) {
  if (change.operation != Operation::kRead) return {change.transaction->id, change.seq};
  // Without a key, only its values tell a row from others.
  JsonWriter row;
  if (change.table->primary_key.empty()) row.append_row(*change.table, change.after);
  return {fmt::format("{}{}.{} {}{}", ChangeName::kRowPrefix, change.database, change.table_name, key_text(change),
                      row.text())};
}

std::string describe_place(const Change& change) { return describe(change, {}); }

PipeStop stop_before(ChangeName name, const std::string& problem, const std::string& pipe) {
  return {
      {fmt::format("{0}. Mend that and run rowtap pipe resume {1}, or pass over the change with rowtap pipe skip {1}",
                   problem, pipe),
       PipeFault::Cause::kOther, std::move(name)}};
}

RefusedChange::RefusedChange(const Change& change, const Change& shown)
    : name(name_of(change)), description(describe(change, key_text(shown))), json(json_of(shown)) {}

void RefusedChange::write_letter(const PipeConfig& pipe, const std::string& reason) const {
  const nlohmann::ordered_json head{{"pipe", pipe.name}, {"time", time_text(now_micros())}, {"reason", reason}};
  std::string line = head.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  line.pop_back();
  line += R"(,"change":)" + json + "}\n";

  const DiskFile file(pipe.dead_letter, DiskFile::Mode::kWrite);
  const std::uint64_t size = file.size();
  // A crash or a full disk may have cut the line before, whose change is this one.
  std::array<char, 1> last{};
  if (size > 0 && file.read_at(size - 1, last) == 1 && last[0] != '\n') line.insert(0, 1, '\n');
  file.write_at(size, as_bytes(line));
  file.sync();
}

}  // namespace rowtap
