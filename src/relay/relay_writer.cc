#include "relay/relay_writer.h"

#include "base/cache_limit.h"

namespace rowtap {
namespace {

constexpr std::size_t kFrameBytes = std::size_t{256} << 10;

}  // namespace

RelayWriter::RelayWriter(Relay& relay, Capture& capture, bool follows_break) : relay_(&relay), capture_(&capture) {
  const std::optional<RelayPlace> end = relay.log.end();
  if (end && !follows_break) {
    end_ = *end;
    add_catalog();
    return;
  }
  end_.place = capture.place();
  end_.schema_version = relay.history.record(capture.schemas().catalog(), end_.place);
  relay.history.commit();
  start_segment(follows_break);
}

void RelayWriter::start_segment(bool follows_break) {
  relay_->log.start_segment(
      {end_, follows_break, capture_->origin().lower_case_table_names().value_or(false), now_micros()});
  plans_.clear();
  planned_columns_ = 0;
}

void RelayWriter::catch_up() {
  // Only a transaction shows that the server has stopped skipping.
  if (!std::exchange(may_have_moved_, false) && !end_.place.skips_until) return;
  Place place = capture_->place();
  if (place == end_.place) return;
  end_.place = std::move(place);
  write_place();
}

void RelayWriter::write_place() {
  const std::size_t frame = start_frame(out_);
  write(out_, end_);
  finish_frame(out_, frame, FrameKind::kPlace);
  unflushed_bytes_ += out_.size() - frame;
}

void RelayWriter::add_catalog() {
  if (relay_->history.has_recorded(capture_->schemas().catalog())) return;
  catch_up();
  end_.schema_version = relay_->history.record(capture_->schemas().catalog(), end_.place);
  write_place();
}

void RelayWriter::add_transaction() {
  const LogCursor& cursor = capture_->cursor();
  may_have_moved_ = may_have_moved_ || cursor.transaction().start.offset != end_.place.position.offset;
  catch_up();
  const std::uint64_t start = relay_->log.write_offset() + out_.size();
  commit_.head = cursor.transaction();
  commit_.end_offset = cursor.position().offset;
  commit_.mark = {cursor.event_offset(), cursor.event_digest()};
  commit_.thread_id = capture_->transaction().thread_id;
  commit_.xid = capture_->transaction().xid;
  commit_.schema_version = end_.schema_version;
  commit_.pass(end_);
  commit_.schema_version = end_.schema_version = relay_->history.record(capture_->schemas().catalog(), end_.place);

  RawTransaction& raw = capture_->raw();
  const bool has_changes = capture_->has_changes();
  commit_.rows_file = has_changes && raw.file != commit_.head.start.file ? raw.file : "";
  if (has_changes) write_plans(raw);
  // The commit opens the last frame, so a large transaction's last frame has no records.
  const bool is_large = has_changes && raw.records.size() > kFrameBytes;
  std::size_t frame = start_frame(out_);
  if (is_large) {
    write_records(raw, frame);
    finish_frame(out_, frame, FrameKind::kRecords);
    frame = start_frame(out_);
  }
  write(out_, commit_);
  if (has_changes && !is_large) write_records(raw, frame);
  finish_frame(out_, frame, FrameKind::kCommit);
  unflushed_bytes_ += relay_->log.write_offset() + out_.size() - start;
  capture_->settle();
}

void RelayWriter::write_plans(const RawTransaction& raw) {
  if (planned_columns_ > kMostCachedColumns) {
    plans_.clear();
    planned_columns_ = 0;
  }
  for (const std::shared_ptr<const RowPlan>& plan : raw.plans) {
    if (!plan->wanted || plans_.contains(plan.get())) continue;
    const std::size_t frame = start_frame(out_);
    plans_.emplace(plan.get(), WrittenPlan{plan, relay_->log.write_offset() + frame});
    planned_columns_ += plan->cells.size() + 1;
    write(out_, *plan);
    finish_frame(out_, frame, FrameKind::kPlan);
  }
}

// Goes on in new frames of records where the transaction is large.
void RelayWriter::write_records(RawTransaction& raw, std::size_t& frame) {
  const bool is_large = raw.records.size() > kFrameBytes;
  for (std::uint64_t offset = 0; offset < raw.records.size();) {
    ByteReader records(raw.records.read_from(offset));
    offset += records.remaining();
    while (!records.at_end()) {
      if (is_large && out_.size() - frame >= kFrameBytes) {
        finish_frame(out_, frame, FrameKind::kRecords);
        write_out();
        frame = start_frame(out_);
      }
      auto record = records.read<Record>();
      if (record.kind == Record::Kind::kRows) record.count = plans_.at(record.plan).offset;
      write_record(out_, record, records.take(record.size));
    }
  }
}

void RelayWriter::write_out() {
  // A restart takes every whole transaction in the file for good, so its schemas must be there first.
  relay_->history.commit();
  relay_->log.append(out_.bytes());
  out_.clear();
  out_.shrink_to(4 * kFrameBytes);
}

void RelayWriter::flush(bool forced) {
  catch_up();
  if (std::exchange(unflushed_bytes_, 0) > 0) {
    write_out();
    relay_->log.publish(end_);
  }
  if (!forced && !relay_->log.is_segment_due(now_micros())) return;
  start_segment(false);
  relay_->log.trim();
}

}  // namespace rowtap
