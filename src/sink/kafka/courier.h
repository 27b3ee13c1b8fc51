#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "sink/kafka/batch.h"
#include "sink/kafka/producer.h"

namespace rowtap::kafka {

// Writes batches on a thread of its own, so that the pipe fills the next one meanwhile. None follows one that failed.
class Courier {
 public:
  // The producer must outlive it.
  explicit Courier(Producer& producer) : producer_(producer) {}
  Courier(const Courier&) = delete;
  Courier& operator=(const Courier&) = delete;
  ~Courier();

  // The batch must stay as it is until it is confirmed.
  void send(const Batch& batch);
  // Waits for the oldest batch that has not been confirmed, and throws what its writing did.
  void confirm();

 private:
  void run();

  Producer& producer_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<const Batch*> waiting_;
  // Written, and not yet confirmed.
  std::size_t written_ = 0;
  std::exception_ptr failure_;
  bool is_closing_ = false;
  std::thread thread_{&Courier::run, this};
};

}  // namespace rowtap::kafka
