#pragma once

#include "sink/redis/sentinels.h"
#include "sink/redis/store.h"

namespace rowtap::redis {

// One Redis, where a batch and its checkpoint take effect together. `sentinels` may be null.
std::unique_ptr<Store> make_single_store(std::unique_ptr<Connection> master, std::unique_ptr<Sentinels> sentinels,
                                         std::string checkpoint_key);

}  // namespace rowtap::redis
