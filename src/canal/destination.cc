#include "canal/destination.h"

#include "base/fail.h"
#include "canal/subscriber.h"
#include "config/time_zone_setting.h"

namespace rowtap::canal {

std::unique_ptr<Sink> Destination::make(SinkContext context) const {
  fail(ErrorKind::kUsage, "the pipe {} is a Canal destination, which only its clients can read", context.pipe);
}

std::shared_ptr<Outlet> Destination::make_outlet(Doorbell& bell) const { return std::make_shared<Subscriber>(bell); }

std::shared_ptr<const SinkSettings> read_destination(Section& pipe) {
  constexpr std::uint64_t kLargestUnit = std::uint64_t{1} << 30;
  auto destination = std::make_shared<Destination>();
  destination->time_zone = read_time_zone(pipe, "local");
  const std::uint64_t unit = pipe.bytes("batch_unit").value_or(1024);
  if (unit == 0 || unit > kLargestUnit) pipe.fail("batch_unit", "must be between 1 byte and 1GiB");
  destination->batch_unit_bytes = pipe.choice("batch_mode", {"size", "entries"}) == "entries" ? 0 : unit;
  destination->isolates_ddl = pipe.flag("ddl_isolation").value_or(false);
  destination->has_transaction_entries = pipe.flag("transaction_entries").value_or(true);
  destination->tables = TableChoice::read(pipe);
  return destination;
}

}  // namespace rowtap::canal
