#include "sink/kafka/courier.h"

namespace rowtap::kafka {

Courier::~Courier() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  producer_.client().interrupt();
  changed_.notify_all();
  thread_.join();
}

void Courier::send(const Batch& batch) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(&batch);
  changed_.notify_all();
}

// Every wait of the producer ends, so this one needs no limit of its own.
void Courier::confirm() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return written_ > 0 || failure_; });
  if (written_ == 0) std::rethrow_exception(failure_);
  --written_;
}

void Courier::run() {
  std::unique_lock lock(mutex_);
  while (!failure_) {
    changed_.wait(lock, [this] { return !waiting_.empty() || is_closing_; });
    if (is_closing_) return;
    const Batch& batch = *waiting_.front();
    waiting_.pop_front();

    lock.unlock();
    std::exception_ptr failure;
    try {
      producer_.write(batch);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    if (!failure_) ++written_;
    changed_.notify_all();
  }
}

}  // namespace rowtap::kafka
