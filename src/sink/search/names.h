#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Names of indexes, documents and fields, made to fit what the servers allow.
namespace rowtap::search {

inline constexpr std::string_view kIndexNameRules =
    R"(an index's name has 1 to 255 bytes, no capitals, no spaces and none of \/*?"<>|,#: and begins with none of _-+.)";

// In lower case, with _ for each sign that is forbidden.
std::string index_name(std::string_view text);
// Of what index_name() gives: whether its length and beginning are allowed too.
bool is_index_name(std::string_view name);

// The most bytes that may stand before an id's first column, so that a hash still fits.
inline constexpr std::size_t kLongestIdPrefix = 400;
// `text` itself where the servers take it, else its first `prefix_bytes` and its hash. No two texts give one id.
std::string document_id(std::string_view text, std::size_t prefix_bytes);

std::string field_name(std::string_view column);

// The same in every release, as it is stored.
std::uint64_t fingerprint(std::string_view text);

}  // namespace rowtap::search
