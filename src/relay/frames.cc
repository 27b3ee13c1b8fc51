#include "relay/frames.h"

#include "base/archive.h"
#include "binlog/gtid_fields.h"
#include "capture/schema_forms.h"
#include "state/checkpoint.h"

namespace rowtap {

void fields(auto& archive, Commit& commit) {
  TransactionHead& head = commit.head;
  archive(commit.schema_version, head.commit_micros, head.precise_time, head.first_statement_time, head.server_id,
          head.gtid, head.start.offset, commit.end_offset, commit.mark.offset, commit.mark.digest, commit.thread_id,
          commit.xid, commit.rows_file);
}

void fields(auto& archive, Record& record) {
  archive(record.kind, record.rows_kind, record.operation, record.flag, record.event_size, record.event_offset,
          record.count);
}

std::size_t start_frame(Buffer& out) {
  const std::size_t start = out.size();
  out.commit(out.reserve(kFrameHeaderBytes) + kFrameHeaderBytes);
  return start;
}

void finish_frame(Buffer& out, std::size_t start, FrameKind kind) {
  char* const header = out.data() + start;
  const auto size = static_cast<std::uint32_t>(out.size() - start - kFrameHeaderBytes);
  std::memcpy(header + 4, &size, sizeof size);
  header[8] = static_cast<char>(kind);
  const std::uint32_t checksum = crc32(0, out.bytes().subspan(start + 4));
  std::memcpy(header, &checksum, sizeof checksum);
}

void Commit::pass(RelayPlace& at) const {
  at.place.history.add(head);
  at.place.position.offset = end_offset;
  at.place.mark = mark;
  at.schema_version = schema_version;
}

void write(Buffer& out, const RelayPlace& place) {
  ArchiveWriter{out}(place.schema_version, to_json(Checkpoint{place.place}));
}

void read(ByteReader& in, RelayPlace& place) {
  place.schema_version = in.u64();
  place.place = checkpoint_from_json(in.text(in.u32()), "a position").place;
}

void write(Buffer& out, const SegmentHead& head) {
  write(out, head.start);
  ArchiveWriter{out}(head.follows_break, head.ignores_case, head.opened_micros);
}

void read(ByteReader& in, SegmentHead& head) {
  read(in, head.start);
  ArchiveReader{in}(head.follows_break, head.ignores_case, head.opened_micros);
}

void write(Buffer& out, const Commit& commit) { ArchiveWriter{out}(commit); }

void read(ByteReader& in, Commit& commit) { ArchiveReader{in}(commit); }

void write(Buffer& out, const RowPlan& plan) {
  ArchiveWriter{out}(plan.server.flavor, plan.server.number, plan.description, plan.doubt);
  write_shape(out, plan.shape);
}

void read(ByteReader& in, StoredPlan& plan) {
  ArchiveReader{in}(plan.server.flavor, plan.server.number, plan.description, plan.doubt);
  plan.shape = read_shape(in);
}

void write_record(Buffer& out, const Record& record, Bytes payload) {
  ArchiveWriter{out}(record, static_cast<std::uint32_t>(payload.size()));
  out.append(payload);
}

Bytes read_record(ByteReader& in, Record& record) {
  ArchiveReader{in}(record);
  return in.take(in.u32());
}

}  // namespace rowtap
