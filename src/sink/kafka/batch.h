#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace rowtap::kafka {

struct Topic;

// One message of a batch. Its key, value, header's name and header's value follow each other in the batch's bytes.
struct Record {
  [[nodiscard]] std::size_t size() const noexcept {
    return std::size_t{key_size} + value_size + header_name_size + header_value_size;
  }

  const Topic* topic = nullptr;
  std::size_t offset = 0;
  std::int32_t partition = 0;
  // Which of the batch's changes it is from.
  std::uint32_t change = 0;
  std::uint32_t key_size = 0;
  // Zero for a tombstone.
  std::uint32_t value_size = 0;
  std::uint32_t header_name_size = 0;
  std::uint32_t header_value_size = 0;
  bool has_key = false;
};

// The messages of one Kafka transaction. The library sends them from here, without a copy.
struct Batch {
  Buffer bytes;
  std::vector<Record> records;
  std::uint32_t changes = 0;
  // As it is stored.
  std::string checkpoint;
};

}  // namespace rowtap::kafka
