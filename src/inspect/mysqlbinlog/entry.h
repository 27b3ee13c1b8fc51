#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/buffer.h"
#include "binlog/event.h"
#include "inspect/mysqlbinlog/options.h"

namespace rowtap::mysqlbinlog {

// A view of an event together with its stored bytes, which the output repeats.
struct Entry {
  Event event;
  Bytes whole;
  bool has_checksum = false;

  [[nodiscard]] std::uint32_t checksum() const noexcept {
    return load<std::uint32_t>(whole.last(kChecksumBytes).data());
  }
};

// Reads one whole event and verifies its checksum. A format description replaces `format`. Throws ErrorKind::kCorrupt.
Entry read_entry(Bytes whole, Format& format);

// An entry with this header and body, made in `storage`.
Entry make_entry(const Event& header, std::initializer_list<Bytes> body, bool with_checksum, Buffer& storage);

// The entry under its database's new name, made in `storage`; or itself if it names none that is renamed.
Entry with_renamed_database(const Entry& entry, const Format& format, const Renames& renames, Buffer& storage);

}  // namespace rowtap::mysqlbinlog
