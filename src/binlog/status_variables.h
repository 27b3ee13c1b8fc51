#pragma once

#include <cstdint>

#include "base/byte_reader.h"

// The session settings in a query event: each is a code, then a value whose size the code implies.
namespace rowtap::status_variable {

enum Code : std::uint8_t {
  kFlags = 0,
  kSqlMode = 1,
  kOldCatalog = 2,
  kAutoIncrement = 3,
  kCharsets = 4,
  kTimeZone = 5,
  kCatalog = 6,
  kTimeLocale = 7,
  kDatabaseCollation = 8,
  kUpdatedTables = 9,
  kSourceBytesWritten = 10,
  kInvoker = 11,
  kUpdatedDatabases = 12,
  kMicroseconds = 13,
  kExplicitDefaults = 16,
  kDdlXid = 17,
  kUtf8mb4Collation = 18,
  kRequirePrimaryKey = 19,
  kTableEncryption = 20,
  kMariaDbMicroseconds = 128,
  kMariaDbXid = 129,
};

// Passes the value of any code but kFlags, kSqlMode, kCharsets and kExplicitDefaults, which every reader wants.
// False for an unknown code, whose length is unknown too. Servers write new variables behind the old ones.
bool skip(std::uint8_t code, ByteReader& reader);

}  // namespace rowtap::status_variable
