#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/time_zone.h"
#include "canal/table_choice.h"
#include "config/section.h"
#include "pipe/sink.h"

namespace rowtap::canal {

// The keys of a pipe with sink = "canal".
struct Destination final : SinkSettings {
  TimeZone time_zone;
  // What a get's size counts: units of this many bytes, or if zero, entries.
  std::uint64_t batch_unit_bytes = 0;
  bool isolates_ddl = false;
  bool has_transaction_entries = true;
  TableChoice tables;

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override;
  [[nodiscard]] std::string target() const override { return "canal"; }
  [[nodiscard]] bool allows_table(std::string_view database, std::string_view table) const override {
    return tables.allows(database, table);
  }
  [[nodiscard]] bool has_outlet() const override { return true; }
  [[nodiscard]] std::shared_ptr<Outlet> make_outlet(Doorbell& bell) const override;
};

std::shared_ptr<const SinkSettings> read_destination(Section& pipe);

}  // namespace rowtap::canal
