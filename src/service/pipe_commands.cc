#include "service/pipe_commands.h"

#include "base/fail.h"
#include "config/section.h"
#include "rowtap/filter.h"
#include "source/bound.h"

namespace rowtap {
namespace {

using Cause = PipeFault::Cause;

bool is_stopped_for(const PipeRecord& record, Cause cause) { return record.fault && record.fault->cause == cause; }

std::string resume(PipeRecord& record) {
  const bool was_held = record.is_paused || record.fault;
  const bool had_notes = !record.notes.empty();
  record.is_paused = record.is_vacant = false;
  record.clear_fault();
  if (was_held) return "goes on";
  record.notes.clear();
  return had_notes ? "was neither paused nor stopped; its notes are cleared" : "was neither paused nor stopped";
}

std::string rewind(PipeRecord& record, const std::string& to) {
  try {
    // `10m ago` counts from the command, though it may be carried out much later.
    const Bound bound = parse_from(to);
    const auto* time = std::get_if<AtTime>(&bound);
    record.start = time != nullptr ? time_text(time->micros) : to;
  } catch (const Error& error) {
    constexpr std::string_view kFlag = "--from";
    const std::string_view problem = error.what();
    if (!problem.starts_with(kFlag)) throw;
    fail(ErrorKind::kUsage, "--to{}", problem.substr(kFlag.size()));
  }
  record.is_rewinding = true;
  record.origin.reset();
  if (is_stopped_for(record, Cause::kEmptiedSink)) record.sink_has_checkpoint = false;
  record.fault.reset();
  record.doubts_catalog = false;
  record.skips.clear();
  return "is to go on from " + *record.start;
}

std::string skip(PipeRecord& record) {
  if (!record.fault) fail(ErrorKind::kUsage, "the pipe {} is not stopped, so there is nothing to skip", record.name);
  const PipeFault fault = *record.fault;
  if (fault.cause == Cause::kEmptiedSink) {
    record.fault.reset();
    record.sink_has_checkpoint = false;
    record.add_note("its sink was emptied, and what it held before " + time_text(now_micros()) + " is missing");
    return "goes on without what its sink held";
  }
  if (!fault.change) {
    fail(ErrorKind::kUsage, "the pipe {} is not stopped at a change or a transaction that can be skipped, but: {}",
         record.name, fault.message);
  }
  record.fault.reset();
  record.origin.reset();
  record.skips.push_back(*fault.change);
  if (fault.change->seq) return fmt::format("skips seq {} of the transaction {}", *fault.change->seq, fault.change->tx);
  if (fault.change->tx.starts_with(ChangeName::kRowPrefix)) return "skips the snapshot's row that stopped it";
  return "skips all of " + fault.change->tx;
}

std::string snapshot(PipeRecord& record, const PipeCommand& command) {
  using Kind = SnapshotOrder::Kind;
  const bool is_partial = !command.tables.empty() || !command.where.empty();
  if (command.cancels ? is_partial || command.clears : is_partial && command.clears) {
    fail(ErrorKind::kUsage, "--{} is for the whole pipe, and takes no other flag",
         command.cancels ? "cancel" : "clear");
  }
  const TableFilter checked(command.tables, {});
  if (command.cancels) {
    record.add_order(Kind::kCancel);
    record.add_note("a snapshot was cancelled at " + time_text(now_micros()) + ", so rows may be missing");
    if (is_stopped_for(record, Cause::kSnapshot)) record.fault.reset();
    return "gives up its snapshots";
  }
  const bool refills = is_stopped_for(record, Cause::kEmptiedSink) && !is_partial;
  record.add_order(command.clears || refills ? Kind::kClearAndCopy : Kind::kCopy,
                   {.tables = {command.tables}, .where = command.where});
  if (!is_partial) record.notes.clear();
  if (refills) {
    record.fault.reset();
    record.sink_has_checkpoint = false;
  }
  return record.fault || record.is_paused ? "copies its tables once it is resumed"
                                          : "copies its tables; rowtap status shows the progress";
}

std::string forget(PipeRecord& record) {
  record = {.name = record.name,
            .is_paused = record.is_paused || record.fault,
            .is_forgotten = true,
            .is_vacant = record.client_id || record.is_vacant};
  if (record.is_vacant) return "is forgotten; a client that subscribes next starts anew";
  return record.is_paused ? "is forgotten; a pipe of that name starts anew, and is paused until it is resumed"
                          : "is forgotten; a pipe of that name starts anew";
}

std::string apply(const PipeCommand& command, PipeRecord& record) {
  switch (command.verb) {
    case PipeCommand::Verb::kPause:
      record.is_paused = true;
      return "is paused";
    case PipeCommand::Verb::kResume:
      return resume(record);
    case PipeCommand::Verb::kRewind:
      return rewind(record, command.to);
    case PipeCommand::Verb::kSkip:
      return skip(record);
    case PipeCommand::Verb::kSnapshot:
      return snapshot(record, command);
    case PipeCommand::Verb::kForget:
      return forget(record);
  }
  return {};
}

}  // namespace

std::string apply_command(const PipeCommand& command, PipeRecord& record) {
  return fmt::format("the pipe {} {}", command.pipe, apply(command, record));
}

PipeRecord find_record(const std::vector<PipeRecord>& records, const std::string& name) {
  std::vector<std::string> names;
  for (const PipeRecord& record : records) {
    if (record.is_forgotten) continue;
    if (record.name == name) return record;
    names.push_back(record.name);
  }
  if (names.empty()) fail(ErrorKind::kUsage, "there is no pipe {}, nor any other", name);
  fail(ErrorKind::kUsage, "there is no pipe {}; did you mean {}?", name, nearest_word(name, names));
}

}  // namespace rowtap
