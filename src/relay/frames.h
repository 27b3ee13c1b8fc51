#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "capture/row_plan.h"
#include "capture/spool.h"
#include "source/place.h"

// What a relay segment is made of; docs/storage.md describes it. Reading throws ErrorKind::kCorrupt.
namespace rowtap {

inline constexpr std::string_view kSegmentMagic = "rowtap relay";
inline constexpr std::uint32_t kSegmentVersion = 1;
// The magic, the version, and the version inverted, which tells a newer format from damage.
inline constexpr std::size_t kSegmentPrefixBytes = 20;
// The CRC32 of the rest, the size of the body, and the kind.
inline constexpr std::size_t kFrameHeaderBytes = 9;

enum class FrameKind : std::uint8_t {
  kHead = 1,     // SegmentHead; the first frame.
  kPlace = 2,    // RelayPlace; the stream has moved without a transaction.
  kPlan = 3,     // StoredPlan, which records name by the frame's offset.
  kRecords = 4,  // Records of a transaction that goes on.
  kCommit = 5,   // Commit, then the transaction's last records.
};

// Appends a frame's header, which finish_frame() fills in when the body has followed.
std::size_t start_frame(Buffer& out);
void finish_frame(Buffer& out, std::size_t start, FrameKind kind);

// A boundary in a relay log, and the version of the schema history that holds there.
struct RelayPlace {
  Place place;
  std::uint64_t schema_version = 0;
};

struct SegmentHead {
  RelayPlace start;
  // The source was lost before it, and taken up anew.
  bool follows_break = false;
  bool ignores_case = false;
  std::int64_t opened_micros = 0;
};

struct Commit {
  std::uint64_t schema_version = 0;
  // Its file is that of the place before it.
  TransactionHead head;
  std::uint64_t end_offset = 0;
  EventMark mark;
  std::uint32_t thread_id = 0;
  std::optional<std::uint64_t> xid;
  // Empty unless the rows were logged in an earlier file, as XA's may be.
  std::string rows_file;

  // Moves the place before the transaction behind it.
  void pass(RelayPlace& at) const;
};

struct StoredPlan {
  ServerVersion server;
  std::string description;
  std::string doubt;
  TableShape shape;
};

void write(Buffer& out, const RelayPlace& place);
void write(Buffer& out, const SegmentHead& head);
void write(Buffer& out, const Commit& commit);
void write(Buffer& out, const RowPlan& plan);
void read(ByteReader& in, RelayPlace& place);
void read(ByteReader& in, SegmentHead& head);
void read(ByteReader& in, Commit& commit);
void read(ByteReader& in, StoredPlan& plan);

// In a stored record of rows, `count` is the offset of its plan.
void write_record(Buffer& out, const Record& record, Bytes payload);
Bytes read_record(ByteReader& in, Record& record);

}  // namespace rowtap
