#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "admin/status.h"
#include "rowtap/change.h"

namespace rowtap {

// Counts changes by table and operation.
class Tally {
 public:
  void count(const Change& change) {
    const std::uint64_t serial = change.table != nullptr ? change.table->serial : 0;
    if (serial == 0 || serial != last_serial_) find(change, serial);
    ++(*last_)[static_cast<std::size_t>(change.operation)];
  }
  void add(const Tally& other);
  [[nodiscard]] std::vector<ChangeCount> counts() const;

  Tally() = default;
  Tally(Tally&&) noexcept = default;
  Tally& operator=(Tally&&) noexcept = default;
  ~Tally() = default;

 private:
  using Counts = std::array<std::uint64_t, static_cast<std::size_t>(Operation::kRead) + 1>;

  void find(const Change& change, std::uint64_t serial);

  std::map<std::pair<std::string, std::string>, Counts> tables_;
  std::unordered_map<std::uint64_t, Counts*> by_serial_;
  std::uint64_t last_serial_ = 0;
  Counts* last_ = nullptr;
};

}  // namespace rowtap
