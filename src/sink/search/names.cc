#include "sink/search/names.h"

#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/digests.h"
#include "base/hex.h"
#include "base/utf8.h"
#include "charset/name_case.h"

namespace rowtap::search {
namespace {

constexpr std::size_t kLongestIndexName = 255;
constexpr std::size_t kLongestId = 512;
constexpr std::string_view kHashMark = "sha256~";

// The metadata fields of all the servers, and those that their engines write.
constexpr auto kReservedFields = std::to_array<std::string_view>({"_all",
                                                                  "_data_stream_timestamp",
                                                                  "_doc_count",
                                                                  "_feature",
                                                                  "_field_names",
                                                                  "_id",
                                                                  "_ignored",
                                                                  "_ignored_source",
                                                                  "_index",
                                                                  "_index_mode",
                                                                  "_inference_fields",
                                                                  "_nested_path",
                                                                  "_parent",
                                                                  "_primary_term",
                                                                  "_recovery_source",
                                                                  "_routing",
                                                                  "_seq_no",
                                                                  "_size",
                                                                  "_source",
                                                                  "_tier",
                                                                  "_tombstone",
                                                                  "_ts_routing_hash",
                                                                  "_tsid",
                                                                  "_type",
                                                                  "_uid",
                                                                  "_version",
                                                                  "__soft_deletes"});

}  // namespace

std::string index_name(std::string_view text) {
  const auto is_forbidden = [](unsigned char byte) {
    return byte <= ' ' || std::string_view(R"(\/*?"<>|,#:)").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  std::string name = lower_name(text);
  std::ranges::replace_if(name, is_forbidden, '_');
  return name;
}

bool is_index_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestIndexName && name.find_first_of("_-+.") != 0;
}

std::string document_id(std::string_view text, std::size_t prefix_bytes) {
  // A key that looks like a hash is hashed too, or it could pass for another row's.
  if (!text.empty() && text.size() <= kLongestId && is_utf8(text) &&
      !text.substr(prefix_bytes).starts_with(kHashMark)) {
    return std::string(text);
  }
  return std::string(text.substr(0, prefix_bytes)).append(kHashMark).append(hex_of(sha256_of(text)));
}

std::string field_name(std::string_view column) {
  std::string name(column);
  // A dot would make an object of what stands before it.
  std::ranges::replace(name, '.', '_');
  return std::ranges::count(kReservedFields, name) > 0 ? name + '_' : name;
}

std::uint64_t fingerprint(std::string_view text) {
  // 63 bits, as the servers parse the numbers of a document as signed ones.
  return ByteReader(as_bytes(sha256_of(text))).uint_be(8) >> 1;
}

}  // namespace rowtap::search
