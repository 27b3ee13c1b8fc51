#pragma once

#include <compare>
#include <cstdint>

#include "schema/table_definition.h"

// How the servers judge a key. It matters because the first unique key that qualifies stands for a missing primary key.
namespace rowtap {

// Keys are sorted by this, and else keep their order.
struct KeyRank {
  bool repeats = false;
  bool full_text = false;
  bool long_hash = false;
  bool nullable = false;
  bool secondary = false;
  bool partial = false;
  bool is_virtual = false;

  auto operator<=>(const KeyRank&) const = default;
};

KeyRank rank_key(const Key& key, const TableDefinition& table, const ServerVersion& server);
// Leaves unique keys in their order.
KeyRank rank_by_kind(const Key& key);

// Whether MariaDB keeps the key as a hash. Key::long_hash tells whether that was asked for.
bool needs_long_hash(const Key& key, const TableDefinition& table);

// When a geometry, ENUM or SET column becomes a string, the bytes that it took in a key become the key's prefix.
std::uint32_t inherited_prefix(const Column& column, Flavor flavor);

}  // namespace rowtap
