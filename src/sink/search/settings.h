#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "pipe/sink.h"
#include "sink/search/address.h"
#include "sink/search/rule.h"

namespace rowtap::search {

// The tables that the pipe was held against. They may have documents that no checkpoint records. For any thread.
class ForeseenTables {
 public:
  using Names = std::set<std::pair<std::string, std::string>>;

  void add(const Table& table) {
    const std::scoped_lock lock(mutex_);
    names_.emplace(table.database, table.name);
  }
  [[nodiscard]] Names all() const {
    const std::scoped_lock lock(mutex_);
    return names_;
  }

 private:
  mutable std::mutex mutex_;
  Names names_;
};

// The keys of a pipe with a search sink.
struct Settings {
  [[nodiscard]] const std::string& checkpoint_key_of(const std::string& pipe) const {
    return checkpoint_key.empty() ? pipe : checkpoint_key;
  }

  Address address;
  Rules rules;
  std::string checkpoint_index;
  std::string checkpoint_key;
  std::size_t batch_changes = 5000;
  std::size_t batch_bytes = std::size_t{4} << 20;
  std::unique_ptr<ForeseenTables> foreseen = std::make_unique<ForeseenTables>();
};

std::unique_ptr<Sink> make_sink(std::shared_ptr<const Settings> settings, SinkContext context);
std::unique_ptr<SinkVerifier> make_verifier(std::shared_ptr<const Settings> settings, SinkContext context);

}  // namespace rowtap::search
