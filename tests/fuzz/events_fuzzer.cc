// A whole binlog: any bytes give whole transactions in valid UTF-8, then perhaps an error.
// The seeds have no checksums, which would turn nearly every change away at the door.

#include <cstdint>
#include <cstdlib>

#include "base/utf8.h"
#include "support/decode_bytes.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const rowtap::Decoded decoded = rowtap::decode_bytes({reinterpret_cast<const char*>(data), size},
                                                       {.filter = rowtap::TableFilter({}, {"zz_marks"}),
                                                        .unknown_schema = rowtap::UnknownSchema::kPositional,
                                                        .statements = rowtap::Statements::kEmit,
                                                        .with_sql = true});
  if (!decoded.ends_whole || !rowtap::is_utf8(decoded.json)) std::abort();
  return 0;
}
