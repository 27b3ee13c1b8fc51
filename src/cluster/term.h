#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "cluster/blobs.h"
#include "cluster/layout.h"
#include "pipe/tenure.h"

namespace rowtap::cluster {

// Since the machine started, with the time in which it was suspended.
std::chrono::nanoseconds lease_time() noexcept;

// The time for which this node leads a source under one epoch. Each of its writes requires that epoch.
class Term final : public Tenure {
 public:
  struct Grant {
    std::string source;
    std::int32_t epoch = 0;
    // For PipeRecord::node.
    std::string node_id;
    // In lease_time().
    std::chrono::nanoseconds until{0};
  };

  static constexpr const char* kLapse = "no heartbeat has reached ZooKeeper for half the session timeout";

  Term(std::shared_ptr<zk::Session> session, Layout layout, Grant grant);

  [[nodiscard]] const std::string& source() const noexcept { return grant_.source; }
  [[nodiscard]] std::int32_t epoch() const noexcept { return grant_.epoch; }
  [[nodiscard]] zk::Step epoch_check() const;

  // Does nothing for one that has lapsed.
  void extend(std::chrono::nanoseconds until) noexcept;
  // Only the first call counts. A `cause` is logged as a warning.
  void end(const std::string& cause = {});
  // The service is to finish what it has in hand, and then to end it.
  void ask_to_end() noexcept { is_asked_to_end_ = true; }
  [[nodiscard]] bool is_asked_to_end() const noexcept { return is_asked_to_end_; }

  // The service has seen it.
  void take_up() noexcept { is_taken_up_ = true; }
  [[nodiscard]] bool is_ignored() const noexcept;

  // Replaces a record as it is, in one transaction with `guard`. False if that fails, or may have.
  bool save_with(const PipeRecord& record, const zk::Step& guard);
  // Removes the blobs that nothing needs any more.
  void tidy();

  [[nodiscard]] bool holds() const noexcept override;
  void prove() override;
  void watch(const void* watcher, std::function<void()> on_end) override;
  using RecordStore::save;
  void save(std::span<const PipeRecord> records, bool survives_power_loss) override;
  SchemaName keep_schema(std::optional<std::uint64_t> version,
                         const std::function<std::optional<Catalog>()>& load) override;
  std::optional<Catalog> find_schema(const std::string& name) override;

 private:
  // Repeats `work` over lost connections while the term holds, so that it has either been done or ended the term.
  void insist(const std::function<void()>& work);
  // False if the step's node is missing, or is there already.
  bool write(const zk::Step& step) { return write_all({step}); }
  bool write_all(std::vector<zk::Step> steps);
  // `blob` holds what the step names.
  zk::Step replacement_by(const PipeRecord& record, BlobShelf::Name& blob);

  const std::shared_ptr<zk::Session> session_;
  const Layout layout_;
  const Grant grant_;
  BlobShelf shelf_;

  std::atomic<std::chrono::nanoseconds> until_;
  mutable std::atomic<bool> is_over_ = false;
  std::atomic<bool> is_asked_to_end_ = false;
  std::atomic<bool> is_taken_up_ = false;
  const std::chrono::nanoseconds began_at_ = lease_time();

  std::mutex watchers_mutex_;
  bool has_ended_ = false;
  std::map<const void*, std::function<void()>> watchers_;

  // The last that was kept of the source's own history, which most pipes ask for.
  std::mutex schema_mutex_;
  std::uint64_t schema_version_ = 0;
  SchemaName schema_;
};

}  // namespace rowtap::cluster
