#pragma once

#include <optional>

#include "admin/status.h"

// How long the server's binlog expiry leaves a position at least. A binlog's age counts from its last write, so this
// counts from the last time at which it is known to have been open. Nothing if that time or the expiry is unknown, or
// if the server purges none by age.
namespace rowtap {

std::optional<double> purge_seconds(const SourceStatus& source);
std::optional<double> purge_seconds(const PipeStatus& pipe, const ServiceStatus& service);

}  // namespace rowtap
