#pragma once

#include <string>

#include "pipe/pipe_context.h"
#include "rowtap/change.h"
#include "state/pipe_record.h"

namespace rowtap {

ChangeName name_of(const Change& change);

// All that is needed of a change if its sink refuses it.
struct RefusedChange {
  // `shown` is `change` as the sink gets it, so that nothing is told that a mask hides.
  RefusedChange(const Change& change, const Change& shown);

  // Appends it to the pipe's dead-letter file, durably. Throws ErrorKind::kIo.
  void write_letter(const PipeConfig& pipe, const std::string& reason) const;

  ChangeName name;
  // `the insert into shop.users (id = 7) in TX, seq 0, at FILE:OFFSET`
  std::string description;
  std::string json;
};

// The same without the key, for a change that can't be shown.
std::string describe_place(const Change& change);

// Stops the pipe at a change that the operator may skip.
PipeStop stop_before(ChangeName name, const std::string& problem, const std::string& pipe);

}  // namespace rowtap
