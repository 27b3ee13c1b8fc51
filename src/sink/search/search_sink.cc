#include <algorithm>
#include <exception>
#include <unordered_map>

#include "base/fail.h"
#include "base/words.h"
#include "change/row_images.h"
#include "pipe/tenure.h"
#include "sink/search/bulk.h"
#include "sink/search/indexes.h"
#include "sink/search/register.h"

namespace rowtap::search {
namespace {

constexpr std::size_t kMostBindings = 10'000;

// The last write of each document.
struct OpenBatch {
  std::vector<Write> writes;
  // For each write, which change it is from.
  std::vector<std::size_t> origins;
  std::unordered_map<std::string, std::size_t> places;
  std::size_t changes = 0;
  std::size_t bytes = 0;
};

// A batch takes three steps: the checkpoint announces its versions, its documents are written, and the checkpoint
// moves. So whoever comes next knows every version that may be in an index, or still on its way there.
class SearchSink final : public Sink {
 public:
  SearchSink(std::shared_ptr<const Settings> settings, SinkContext context)
      : settings_(std::move(settings)),
        context_(std::move(context)),
        client_(settings_->address, *context_.abort),
        checkpoint_(client_, settings_->checkpoint_index, settings_->checkpoint_key_of(context_.pipe)),
        register_(*settings_, context_, client_, checkpoint_, state_) {}

  std::optional<std::string> open() override {
    state_ = checkpoint_.claim();
    if (context_.tenure != nullptr) context_.tenure->prove();
    if (register_.review_indexes()) checkpoint_.write(state_);
    sweep();
    versions_ = Versions(state_.versions);
    return state_.position;
  }

  [[nodiscard]] bool keeps_checkpoint() const override { return true; }

  Room add(const Change& change) override {
    // The batch before has failed, so this one is never sent.
    if (failure_) return Room::kNone;
    const bool is_loss = change.table == nullptr && register_.take_statement(change);
    if (is_loss) versions_.next(change);
    if (change.table != nullptr) add_row(change);
    ++batch_.changes;
    const bool is_full = batch_.changes >= settings_->batch_changes || batch_.bytes >= settings_->batch_bytes;
    return is_loss || is_full ? Room::kNone : Room::kPlenty;
  }

  void clear() override {
    register_.clear();
    versions_.next();
  }

  // The work is done here, since the next batch builds on its outcome, but a failure belongs in confirm().
  void send(std::string_view checkpoint) override {
    try {
      write_documents(std::exchange(batch_, {}));
      if (register_.settle()) bindings_.clear();
      state_.position = checkpoint;
      state_.versions = versions_.confirm();
      checkpoint_.write(state_);
      sweep();
    } catch (const Error&) {
      failure_ = std::current_exception();
    } catch (const Refusal&) {
      failure_ = std::current_exception();
    }
  }

  void confirm() override {
    if (failure_) std::rethrow_exception(failure_);
  }

  void tend() override {
    checkpoint_.require_unchanged();
    watch_indexes();
  }

 private:
  using Clock = std::chrono::steady_clock;

  struct Target {
    std::shared_ptr<const DocumentPlan> plan;
    std::set<std::string> entered_indexes;
  };

  std::vector<Target>& targets_of(const Table& table) {
    if (const auto found = bindings_.find(table.serial); found != bindings_.end()) return found->second;
    std::vector<Target> targets;
    for (auto& plan : plan_documents(settings_->rules, table, context_.ignores_case)) targets.push_back({plan});
    if (bindings_.size() >= kMostBindings) bindings_.clear();
    return bindings_[table.serial] = std::move(targets);
  }

  void add_row(const Change& change) {
    const Row after = filled_from(change.before, change.after, completed_);
    std::vector<Write> writes;
    for (Target& target : targets_of(*change.table)) {
      const DocumentPlan& plan = *target.plan;
      const std::size_t first = writes.size();
      if (!after.empty()) writes.push_back({plan.name_of(after), 0, plan.source_of(after), target.plan});
      if (!change.before.empty() && !plan.has_null_in_name(change.before)) {
        DocumentName old = plan.name_of(change.before);
        if (after.empty() || old != writes.back().name) writes.push_back({std::move(old)});
      }
      for (const Write& write : std::span(writes).subspan(first)) {
        if (target.entered_indexes.contains(write.name.index)) continue;
        register_.enter(plan, write.name.index);
        target.entered_indexes.insert(write.name.index);
      }
    }
    const Version version = versions_.next(change);
    for (Write& write : writes) keep(std::move(write), version);
  }

  void keep(Write write, Version version) {
    std::string path = write.name.path();
    write.version = version;
    if (const std::optional<Version> deletion = versions_.later_deletion(path, version))
      write = {write.name, *deletion};
    batch_.bytes += path.size() + write.source.size();
    const auto [place, is_new] = batch_.places.try_emplace(std::move(path), batch_.writes.size());
    if (is_new) {
      batch_.writes.emplace_back();
      batch_.origins.emplace_back();
    }
    batch_.writes[place->second] = std::move(write);
    batch_.origins[place->second] = batch_.changes;
  }

  void write_documents(const OpenBatch& batch) {
    watch_indexes();
    if (batch.writes.empty()) return;
    std::set<std::string> indexes;
    for (const Write& write : batch.writes) {
      indexes.insert(write.name.index);
      if (write.source.empty()) versions_.note_deletion(write.name.path(), write.version);
    }
    // A write would make a deleted index anew, with a mapping of the server's guessing.
    register_.require_same_indexes(&indexes);
    state_.versions = versions_.announcement();
    checkpoint_.write(state_);

    BulkOutcome outcome = send_bulk(client_, batch.writes, settings_->batch_bytes);
    const BulkOutcome::Conflict* foreign = nullptr;
    for (const BulkOutcome::Conflict& conflict : outcome.conflicts) {
      if (versions_.explains_conflict(batch.writes[conflict.write].version, conflict.held)) continue;
      if (conflict.held > Versions::kHighest) {
        outcome.rejections.push_back({conflict.write, too_high(batch.writes[conflict.write].name, conflict.held)});
      } else if (foreign == nullptr || conflict.held > foreign->held) {
        foreign = &conflict;
      }
    }
    if (foreign != nullptr) {
      rise_to(foreign->held);
      fail(ErrorKind::kConnection, "another writer has given {} the version {}; the pipe goes on with higher ones",
           printable(batch.writes[foreign->write].name.path()), foreign->held);
    }
    const auto origin = [&](const BulkOutcome::Rejection& rejection) { return batch.origins[rejection.write]; };
    if (const auto first = std::ranges::min_element(outcome.rejections, {}, origin);
        first != outcome.rejections.end()) {
      throw Refusal{first->reason, origin(*first)};
    }
  }

  static std::string too_high(const DocumentName& name, Version version) {
    return fmt::format("another writer has given {} the version {}, which leaves no higher ones; delete it",
                       printable(name.path()), version);
  }

  // It fails for a writer that has been replaced, whose successor's versions these would be.
  void rise_to(Version version) {
    const Version highest = std::max(version, state_.versions.ceiling);
    state_.versions = {highest, highest};
    checkpoint_.write(state_);
    versions_ = Versions(state_.versions);
  }

  // Each deletion has a version, so one that arrives late spares what was written after the loss.
  void sweep() {
    if (state_.sweeps.empty()) return;
    for (const Holding& holding : state_.sweeps) {
      scan_index(client_, holding.index, false, [&](const Json& hits) { delete_held(holding, hits); });
    }
    state_.sweeps.clear();
    checkpoint_.write(state_);
  }

  void delete_held(const Holding& holding, const Json& hits) {
    const std::string task = "delete the documents of " + holding.table_name();
    std::vector<Write> deletions;
    Version highest = 0;
    for (const Json& hit : hits) {
      const DocumentName name{holding.index, text_of(hit, "_id")};
      if (name.id.empty() || !member(hit, "_version").is_number_integer()) client_.fail_unreadable(task);
      if (!name.id.starts_with(holding.id_prefix)) continue;
      highest = std::max(highest, member(hit, "_version").get<Version>());
      if (highest > Versions::kHighest) fail(ErrorKind::kSink, "{}", too_high(name, highest));
      deletions.push_back({name});
    }
    if (highest > state_.versions.confirmed) rise_to(highest);
    for (Write& deletion : deletions) deletion.version = state_.versions.confirmed;
    const BulkOutcome outcome = send_bulk(client_, deletions, settings_->batch_bytes);
    if (!outcome.conflicts.empty() || !outcome.rejections.empty()) {
      fail(ErrorKind::kConnection, "can't {}: another writer changes them meanwhile", printable(task));
    }
  }

  void watch_indexes() {
    if (Clock::now() - watched_at_ < std::chrono::seconds(1)) return;
    register_.require_same_indexes();
    watched_at_ = Clock::now();
  }

  std::shared_ptr<const Settings> settings_;
  SinkContext context_;
  Client client_;
  CheckpointDocument checkpoint_;
  PipeState state_;
  HoldingRegister register_;
  Versions versions_{VersionRecord()};

  // By Table::serial.
  std::unordered_map<std::uint64_t, std::vector<Target>> bindings_;
  std::vector<Value> completed_;
  OpenBatch batch_;
  std::exception_ptr failure_;
  Clock::time_point watched_at_ = Clock::now();
};

}  // namespace

std::unique_ptr<Sink> make_sink(std::shared_ptr<const Settings> settings, SinkContext context) {
  return std::make_unique<SearchSink>(std::move(settings), std::move(context));
}

}  // namespace rowtap::search
