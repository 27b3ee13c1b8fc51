#pragma once

#include <functional>
#include <string>
#include <unordered_set>
#include <utility>

namespace rowtap {

// Passes warnings on to whoever listens.
class Warnings {
 public:
  using Listener = std::function<void(const std::string&)>;

  Warnings() = default;
  explicit Warnings(Listener listener) : listener_(std::move(listener)) {}

  void warn(const std::string& message) const {
    if (listener_) listener_(message);
  }
  // Whether `topic` comes up for the first time, for what would otherwise be said at every row.
  bool is_new(std::string topic) {
    const auto [known, is_first] = topics_.insert(std::move(topic));
    if (is_first) newest_topic_ = *known;
    return is_first;
  }
  [[nodiscard]] const std::string& newest_topic() const noexcept { return newest_topic_; }

 private:
  Listener listener_;
  std::unordered_set<std::string> topics_;
  std::string newest_topic_;
};

}  // namespace rowtap
