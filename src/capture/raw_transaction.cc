#include "capture/raw_transaction.h"

namespace rowtap {

void describe(const TransactionHead& head, Transaction& transaction) {
  transaction.id.clear();
  if (head.gtid) {
    head.gtid->append_to(transaction.id);
  } else {
    transaction.id.append(std::to_string(head.server_id)).append(":").append(head.start.file).append(":");
    transaction.id += std::to_string(head.start.offset);
  }
  transaction.file = head.start.file;
  transaction.offset = head.start.offset;
  transaction.commit_time = Timestamp(std::chrono::microseconds(head.commit_micros));
  transaction.has_microseconds = head.precise_time;
  transaction.server_id = head.server_id;
}

}  // namespace rowtap
