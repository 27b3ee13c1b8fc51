#include "binlog/status_variables.h"

namespace rowtap::status_variable {
namespace {

void skip_database_names(ByteReader& reader) {
  constexpr unsigned kTooManyToList = 254;
  unsigned count = reader.u8();
  if (count == kTooManyToList) return;
  while (count > 0) count -= reader.u8() == 0 ? 1 : 0;
}

}  // namespace

bool skip(std::uint8_t code, ByteReader& reader) {
  switch (code) {
    case kRequirePrimaryKey:
    case kTableEncryption:
      reader.skip(1);
      return true;
    case kTimeLocale:
    case kDatabaseCollation:
    case kUtf8mb4Collation:
      reader.skip(2);
      return true;
    case kMicroseconds:
    case kMariaDbMicroseconds:
      reader.skip(3);
      return true;
    case kAutoIncrement:
    case kSourceBytesWritten:
      reader.skip(4);
      return true;
    case kUpdatedTables:
    case kDdlXid:
    case kMariaDbXid:
      reader.skip(8);
      return true;
    case kOldCatalog:
      reader.skip(reader.u8() + 1U);
      return true;
    case kInvoker:
      reader.skip(reader.u8());
      [[fallthrough]];
    case kTimeZone:
    case kCatalog:
      reader.skip(reader.u8());
      return true;
    case kUpdatedDatabases:
      skip_database_names(reader);
      return true;
    default:
      return false;
  }
}

}  // namespace rowtap::status_variable
