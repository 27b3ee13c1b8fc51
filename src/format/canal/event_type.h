#pragma once

#include <cstdint>

#include "rowtap/change.h"

namespace rowtap::canal {

enum class EventType : std::uint8_t {
  kInsert = 1,
  kUpdate,
  kDelete,
  kCreate,
  kAlter,
  kErase,
  kQuery,
  kTruncate,
  kRename,
  kCreateIndex,
  kDropIndex,
};

EventType event_type_of(const Change& change);

}  // namespace rowtap::canal
