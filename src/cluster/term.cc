#include "cluster/term.h"

#include <ctime>

#include "admin/log.h"
#include "base/fail.h"
#include "capture/schema_forms.h"
#include "cluster/records.h"

namespace rowtap::cluster {

std::chrono::nanoseconds lease_time() noexcept {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

Term::Term(std::shared_ptr<zk::Session> session, Layout layout, Grant grant)
    : session_(std::move(session)),
      layout_(std::move(layout)),
      grant_(std::move(grant)),
      shelf_(*session_, layout_, grant_.source, [this](const zk::Step& step) { write(step); }),
      until_(grant_.until) {}

zk::Step Term::epoch_check() const { return {.path = layout_.source(grant_.source), .version = grant_.epoch}; }

bool Term::holds() const noexcept {
  if (lease_time() >= until_.load()) is_over_ = true;
  return !is_over_;
}

bool Term::is_ignored() const noexcept { return !is_taken_up_ && lease_time() - began_at_ > std::chrono::seconds(1); }

void Term::extend(std::chrono::nanoseconds until) noexcept {
  if (holds()) until_ = until;
}

void Term::end(const std::string& cause) {
  is_over_ = true;
  const std::scoped_lock lock(watchers_mutex_);
  if (std::exchange(has_ended_, true)) return;
  for (const auto& [watcher, on_end] : watchers_) on_end();
  if (!cause.empty()) log(LogLevel::kWarning, "source", grant_.source, "this node has stopped leading it: " + cause);
}

void Term::watch(const void* watcher, std::function<void()> on_end) {
  const std::scoped_lock lock(watchers_mutex_);
  watchers_.erase(watcher);
  if (!on_end) return;
  if (has_ended_) return on_end();
  watchers_.emplace(watcher, std::move(on_end));
}

void Term::insist(const std::function<void()>& work) {
  std::string cause = kLapse;
  while (holds()) {
    try {
      return work();
    } catch (const Error& error) {
      cause = error.what();
      if (error.kind() != ErrorKind::kConnection || session_->is_over()) break;
    }
  }
  end(cause);
  fail(ErrorKind::kConnection, "this node no longer leads the source {}; try again", grant_.source);
}

bool Term::write_all(std::vector<zk::Step> steps) {
  steps.insert(steps.begin(), epoch_check());
  std::optional<std::size_t> failed;
  insist([&] {
    failed = session_->attempt(steps);
    if (failed == 0) fail(ErrorKind::kState, "another node has taken over");
  });
  return !failed;
}

void Term::prove() {
  try {
    write(epoch_check());
  } catch (const Error&) {
    throw Stopped{};
  }
}

zk::Step Term::replacement_by(const PipeRecord& record, BlobShelf::Name& blob) {
  zk::Step step{zk::Step::Kind::kSet, layout_.pipe(record.name), to_json(record)};
  if (step.data.size() <= kMostChunkBytes) return step;
  insist([&] { blob = shelf_.put(step.data); });
  step.data = reference_to(*blob);
  return step;
}

bool Term::save_with(const PipeRecord& record, const zk::Step& guard) {
  BlobShelf::Name blob;
  return write_all({guard, replacement_by(record, blob)});
}

void Term::save(std::span<const PipeRecord> records, bool /*survives_power_loss*/) {
  for (PipeRecord record : records) {
    record.node = grant_.node_id;
    BlobShelf::Name blob;
    const zk::Step step = replacement_by(record, blob);
    if (write(step)) continue;
    // Without the folder, the cluster's state has been deleted under it.
    insist([&] {
      write({zk::Step::Kind::kCreate, step.path, step.data});
      if (!write(step)) fail(ErrorKind::kState, "{} can't be made in ZooKeeper", step.path);
    });
  }
}

SchemaName Term::keep_schema(std::optional<std::uint64_t> version,
                             const std::function<std::optional<Catalog>()>& load) {
  const std::scoped_lock lock(schema_mutex_);
  if (schema_ && version == schema_version_) return schema_;
  const std::optional<Catalog> catalog = load();
  if (!catalog) return nullptr;
  Buffer bytes;
  write_delta(bytes, catalog->delta_from(nullptr));
  SchemaName name;
  insist([&] { name = shelf_.put(bytes.text()); });
  if (!version) return name;
  schema_version_ = *version;
  return schema_ = name;
}

std::optional<Catalog> Term::find_schema(const std::string& name) {
  std::optional<Catalog> catalog;
  insist([&] { catalog = read_catalog(*session_, layout_, name); });
  return catalog;
}

void Term::tidy() {
  shelf_.tidy([this] { return read_records(*session_, layout_).blobs; });
}

}  // namespace rowtap::cluster
