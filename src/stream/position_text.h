#pragma once

#include <string>

#include "source/capture.h"

namespace rowtap {

// A value for StreamOptions::from that goes on behind the settled transactions, or if it `steps_back`, before the last
// of them. Empty until the capture has opened.
std::string position_text(const Capture& capture, bool steps_back);

}  // namespace rowtap
