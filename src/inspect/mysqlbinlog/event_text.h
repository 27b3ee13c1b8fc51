#pragma once

#include "inspect/mysqlbinlog/headings.h"

// The events whose text depends on nothing before them. Each function throws ErrorKind::kCorrupt.
namespace rowtap::mysqlbinlog {

// What follows the event's heading, up to its statement. False for an event that has no such text here.
bool put_description(Buffer& out, const Event& event, const Format& format);

// The statement that has the event's effect, if there is one; or what else --short-form keeps.
void put_effect(Buffer& out, const Event& event, const Format& format);

}  // namespace rowtap::mysqlbinlog
