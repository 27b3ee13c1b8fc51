#pragma once

#include <memory>
#include <string>

#include "pipe/sink.h"
#include "sink/redis/address.h"
#include "sink/redis/rule.h"

namespace rowtap::redis {

// Does not connect. The address and the rules must outlive it.
std::unique_ptr<SinkVerifier> make_verifier(const Address& address, const Rules& rules, std::string checkpoint_key,
                                            SinkContext context);

}  // namespace rowtap::redis
