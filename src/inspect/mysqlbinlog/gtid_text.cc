#include "inspect/mysqlbinlog/gtid_text.h"

#include "binlog/varint.h"
#include "inspect/mysqlbinlog/text.h"
#include "schema/statement.h"

namespace rowtap::mysqlbinlog {
namespace {

// What MySQL's GTID events hold beyond GtidEvent. Older servers end them earlier.
struct GtidDetails {
  std::uint64_t flags = 0;
  std::uint64_t immediate_commit_micros = 0;
  std::uint64_t transaction_bytes = 0;
  std::uint64_t immediate_version = 0;
  std::optional<std::uint64_t> original_version;
};

GtidDetails read_plain_details(ByteReader reader) {
  constexpr std::size_t kNameAndClockBytes = 16 + 8 + 1 + 8 + 8;
  constexpr std::size_t kTimeBytes = 7;
  // The top bit of a time or a version says that the original server's follows.
  constexpr std::uint64_t kTimeMark = std::uint64_t{1} << 55;
  constexpr std::uint32_t kVersionMark = std::uint32_t{1} << 31;
  GtidDetails details{.flags = reader.u8()};
  if (reader.remaining() < kNameAndClockBytes + kTimeBytes) return details;
  reader.skip(kNameAndClockBytes);
  const std::uint64_t time = reader.uint_le(kTimeBytes);
  details.immediate_commit_micros = time & ~kTimeMark;
  if ((time & kTimeMark) != 0) reader.skip(kTimeBytes);
  if (!reader.at_end()) details.transaction_bytes = reader.length_encoded();
  if (reader.remaining() < sizeof kVersionMark) return details;
  const std::uint32_t version = reader.u32();
  details.immediate_version = version & ~kVersionMark;
  if ((version & kVersionMark) != 0) details.original_version = reader.u32();
  return details;
}

// Three numbers of framing, then numbered fields.
GtidDetails read_tagged_details(ByteReader reader) {
  enum Field { kFlags = 0, kUuid = 1, kTag = 3, kTime = 6, kLength = 8, kVersion = 9, kOriginalVersion = 10 };
  const auto skip_numbers = [&reader](std::size_t count) {
    while (count-- > 0) read_varint(reader);
  };
  GtidDetails details;
  skip_numbers(3);
  for (std::uint64_t field = 0; !reader.at_end() && (field = read_varint(reader)) <= kOriginalVersion;) {
    if (field == kUuid) skip_numbers(sizeof(Uuid) - 1);
    const std::uint64_t value = read_varint(reader);
    if (field == kFlags) details.flags = value;
    if (field == kTag) reader.skip(value);
    if (field == kTime) details.immediate_commit_micros = value;
    if (field == kLength) details.transaction_bytes = value;
    if (field == kVersion) details.immediate_version = value;
    if (field == kOriginalVersion) details.original_version = value;
  }
  return details;
}

}  // namespace

std::uint64_t GtidText::put_mysql(Buffer& out, const Entry& entry, const GtidEvent& gtid) {
  constexpr std::uint64_t kMayHaveStatements = 1;
  const ByteReader body(entry.event.body);
  const GtidDetails details =
      entry.event.type == EventType::kTaggedGtid ? read_tagged_details(body) : read_plain_details(body);
  const bool rows_only = (details.flags & kMayHaveStatements) == 0;
  const std::uint64_t original = gtid.original_commit_micros;
  const std::uint64_t immediate = details.immediate_commit_micros;
  if (!short_form_) {
    headings_->put_heading(out, entry);
    put(out, gtid.gtid ? "\tGTID" : "\tAnonymous_GTID", "\tlast_committed=", gtid.last_committed,
        "\tsequence_number=", gtid.sequence_number, "\trbr_only=", rows_only ? "yes" : "no",
        "\toriginal_committed_timestamp=", original, "\timmediate_commit_timestamp=", immediate,
        "\ttransaction_length=", details.transaction_bytes, '\n');
  }
  if (rows_only) put(out, "/*!50718 SET TRANSACTION ISOLATION LEVEL READ COMMITTED*/", kEnd);
  const auto describe = [this](std::uint64_t micros) {
    commit_time_.clear();
    put(commit_time_, micros, " (");
    headings_->put_commit_time(commit_time_, micros);
  };
  describe(original);
  put(out, "# original_commit_timestamp=", commit_time_.text(), ")\n");
  if (immediate != original) describe(immediate);
  put(out, "# immediate_commit_timestamp=", commit_time_.text(), ")\n");
  put(out, "/*!80001 SET @@session.original_commit_timestamp=", original, "*/", kEnd,
      "/*!80014 SET @@session.original_server_version=", details.original_version.value_or(details.immediate_version),
      "*/", kEnd, "/*!80014 SET @@session.immediate_server_version=", details.immediate_version, "*/", kEnd,
      "SET @@SESSION.GTID_NEXT= '");
  if (gtid.gtid) put_name(out, *gtid.gtid);
  put(out, gtid.gtid ? "'" : "ANONYMOUS'", kEnd);
  return details.immediate_version;
}

void GtidText::put_mariadb(Buffer& out, const Entry& entry, const GtidEvent& gtid) {
  if (!short_form_) {
    headings_->put_heading(out, entry);
    out.append("\tGTID ");
    put_name(out, *gtid.gtid);
    out.push_back('\n');
  }
  put(out, "/*M!100001 SET @@session.gtid_domain_id=", gtid.gtid->domain, "*/", kEnd,
      "/*M!100001 SET @@session.server_id=", gtid.gtid->server_id, "*/", kEnd);
  if (!gtid.uncommitted_alter) put(out, "/*M!100001 SET @@session.gtid_seq_no=", gtid.gtid->number, "*/", kEnd);
}

void GtidText::put_name(Buffer& out, const Gtid& gtid) {
  name_.clear();
  gtid.append_to(name_);
  out.append(name_);
}

void put_implied_begin(Buffer& out, const GtidEvent& gtid) {
  put(out, gtid.xa ? "XA START " + xa_key(gtid.xa->gtrid, gtid.xa->bqual, gtid.xa->format_id) : "START TRANSACTION",
      '\n', kEnd);
}

}  // namespace rowtap::mysqlbinlog
