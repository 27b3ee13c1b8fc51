#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "base/stop_signal.h"
#include "sink/kafka/cluster.h"
#include "sink/kafka/library.h"

namespace rowtap::kafka {

// A producer or consumer of librdkafka, with waits that end and errors that explain. Safe to share between threads.
class Client {
 public:
  // Told of each message that has been delivered or given up, by any thread that waits.
  using Report = std::function<void(const rd_kafka_message_t&)>;

  // `own` overrides the cluster's properties. The cluster and the signal must outlive it.
  Client(rd_kafka_type_t role, const Cluster& cluster, const Properties& own, const StopSignal& abort,
         Report on_report = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  [[nodiscard]] rd_kafka_t* handle() const noexcept { return handle_.get(); }
  [[nodiscard]] const Cluster& cluster() const noexcept { return cluster_; }
  [[nodiscard]] Owned<rd_kafka_topic_t> open_topic(const std::string& name) const;

  // Waits until a broker has answered.
  void connect();
  // For an idle client. Throws if the library has given it up.
  void tend() const;

  // Calls `step` with the milliseconds that it may block until it returns true. `doing` completes "can't …".
  // Throws Stopped, or an Error at the cluster's timeout.
  void await(std::string_view doing, const std::function<bool(int)>& step);
  void pause() const;
  // Until this is called, a wait gives up soon if no broker can be reached.
  void note_connection() noexcept { has_connected_ = true; }
  // All waits end with Stopped from now on.
  void interrupt() noexcept { is_interrupted_ = true; }

  // Throws if the library has given this client up.
  void check_health(std::string_view doing) const;
  // Throws the Error that fits the code.
  [[noreturn]] void fail(std::string_view doing, rd_kafka_resp_err_t code, const char* detail = nullptr) const;

 private:
  void note_problem(rd_kafka_resp_err_t code, const char* reason);
  [[noreturn]] void fail_waiting(std::string_view doing) const;

  const Library& kafka_ = librdkafka();
  const Cluster& cluster_;
  const StopSignal& abort_;
  Report on_report_;
  std::atomic<bool> has_connected_ = false;
  std::atomic<bool> has_lost_all_brokers_ = false;
  std::atomic<bool> is_interrupted_ = false;

  mutable std::mutex mutex_;
  // The last that the library reported on its own, such as a failed login.
  rd_kafka_resp_err_t problem_code_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string problem_;

  Owned<rd_kafka_t> handle_{nullptr, kafka_.destroy};
};

}  // namespace rowtap::kafka
