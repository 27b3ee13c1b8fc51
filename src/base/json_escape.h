#pragma once

#include <cstddef>
#include <string_view>

namespace rowtap {

// The room that write_json_escaped needs for `size` bytes of text.
constexpr std::size_t json_escaped_room(std::size_t size) noexcept { return size * 6 + 64; }

// Writes UTF-8 `text` as the inside of a JSON string and returns the end. Escapes are those of MySQL 8's JSON text:
// \" \\ \b \f \n \r \t, and \u00xx for other codes below 0x20. Bytes behind the end, inside the room, are clobbered.
char* write_json_escaped(char* out, std::string_view text) noexcept;

// What runs without AVX2.
char* write_json_escaped_portable(char* out, std::string_view text) noexcept;

}  // namespace rowtap
