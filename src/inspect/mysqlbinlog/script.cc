// The part of Script that chooses events and keeps transactions whole.

#include "inspect/mysqlbinlog/script.h"

#include "inspect/mysqlbinlog/log_schema.h"
#include "inspect/mysqlbinlog/text.h"

namespace rowtap::mysqlbinlog {

Script::Script(const Options& options, Output& output, Warnings& warnings)
    : options_(&options),
      output_(&output),
      warnings_(&warnings),
      schema_(options.column_names ? std::make_unique<LogSchema>(options, warnings) : nullptr),
      gtid_text_(headings_, options.short_form),
      session_(options.short_form),
      rows_(options, headings_, schema_.get(), warnings),
      load_files_(options.local_load) {
  output.write(
      "# The proper term is pseudo_replica_mode, but we use this compatibility alias\n"
      "# to make the statement usable on server versions 8.0.24 and older.\n"
      "/*!50530 SET @@SESSION.PSEUDO_SLAVE_MODE=1*/;\n");
  if (options.disable_log_bin) output.write("/*!32316 SET @OLD_SQL_LOG_BIN=@@SQL_LOG_BIN, SQL_LOG_BIN=0*/;\n");
  output.write("/*!50003 SET @OLD_COMPLETION_TYPE=@@COMPLETION_TYPE,COMPLETION_TYPE=0*/;\n");
  if (options.charset) {
    output.write(
        "\n/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;"
        "\n/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;"
        "\n/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;"
        "\n/*!40101 SET NAMES " +
        *options.charset + " */;\n");
  }
  if (options.idempotent) output.write("/*!50700 SET @@SESSION.RBR_EXEC_MODE=IDEMPOTENT*/;\n\n");
  output.write("DELIMITER /*!*/;\n");
}

Script::~Script() = default;

void Script::finish(bool has_failed) {
  if (!statement_context_.empty() || rows_.is_open()) {
    warnings_->warn("the printed events end inside a statement, which is left out; stop at the end of a transaction");
  }
  if (in_transaction_ && has_filtered_part_) {
    has_filtered_part_ = !has_failed && !options_->tables;
    if (has_filtered_part_) {
      warnings_->warn(
          "the printed events end inside a transaction, whose first part the script commits, as the original's does "
          "with --database; stop before it, or use --table 'DB.*'");
    }
  }
  commit_filtered_transaction();
  end_log();
  output_->write("DELIMITER ;\n# End of log file\n/*!50003 SET COMPLETION_TYPE=@OLD_COMPLETION_TYPE*/;\n");
  if (options_->disable_log_bin) output_->write("/*!32316 SET SQL_LOG_BIN=@OLD_SQL_LOG_BIN*/;\n");
  if (options_->charset) {
    output_->write(
        "/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;\n"
        "/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;\n"
        "/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;\n");
  }
  output_->write("/*!50530 SET @@SESSION.PSEUDO_SLAVE_MODE=0*/;\n");
  if (options_->idempotent) output_->write("/*!50700 SET @@SESSION.RBR_EXEC_MODE=STRICT*/;\n");
  output_->flush();
}

void Script::enter_file(const std::string& name) {
  if (schema_) schema_->enter_file(name);
}

template <typename Visit>
void Script::for_each_packed(const Event& payload, Visit visit) {
  payload_.feed(payload.body, true);
  while (const std::optional<Event> event = payload_.next()) {
    if (event->type == EventType::kTransactionPayload || event->type == EventType::kFormatDescription) {
      fail(ErrorKind::kCorrupt, "the compressed transaction holds an event that belongs outside it");
    }
    visit(*event);
  }
  payload_.finish();
}

void Script::pass_over(const Entry& entry, const Format& format, std::uint64_t offset) {
  format_ = &format;
  if (!schema_) return;
  follow_ddl(entry.event, offset);
  if (entry.event.type != EventType::kTransactionPayload) return;
  for_each_packed(entry.event, [&](const Event& event) { follow_ddl(event, offset); });
}

void Script::follow_ddl(const Event& event, std::uint64_t offset) {
  if (schema_->follow(event, *format_, offset)) rows_.forget_names();
}

bool Script::take(const Entry& entry, const Format& format, std::uint64_t offset, bool is_last_log) {
  const Event& logged = entry.event;
  format_ = &format;
  if (is_ahead_of_start(logged)) {
    pass_over(entry, format, offset);
    return true;
  }
  const bool frames_log = logged.type == EventType::kFormatDescription || logged.type == EventType::kRotate;
  if (options_->server_id != 0 && logged.server_id != options_->server_id && !frames_log) {
    pass_over(entry, format, offset);
    return true;
  }
  if (logged.timestamp >= options_->stop_time || (is_last_log && offset >= options_->stop_position)) return false;

  if (!options_->short_form) put(text_.end(), "# at ", offset, '\n');
  if (is_left_out_by_gtid(logged)) {
    pass_over(entry, format, offset);
    return true;
  }
  if (schema_ && role_of(logged.type) != EventRole::kControl) schema_->reach_start(format.server);
  if (schema_) follow_ddl(logged, offset);
  const bool is_whole = options_->renames.empty()
                            ? print(entry, logged)
                            : print(with_renamed_database(entry, format, options_->renames, renamed_), logged);
  if (is_whole) text_.move_to(*output_);
  return true;
}

// Once started it goes on, even where the times in the log go back.
bool Script::is_ahead_of_start(const Event& event) {
  if (has_started_) return false;
  const bool is_early = events_seen_++ < options_->offset || event.timestamp < options_->start_time;
  if (event.type == EventType::kFormatDescription) return false;
  has_started_ = !is_early;
  return is_early;
}

bool Script::is_left_out_by_gtid(const Event& event) {
  using enum EventType;
  const EventRole role = role_of(event.type);
  if (role == EventRole::kGtid) {
    gtid_ = parse_gtid(event);
    const auto is_in = [this](const GtidSet& set) { return gtid_.gtid && set.contains(*gtid_.gtid); };
    gtid_is_left_out_ = (options_->include_gtids && !is_in(*options_->include_gtids)) ||
                        (options_->exclude_gtids && is_in(*options_->exclude_gtids));
    // MariaDB's event also begins the transaction.
    return gtid_is_left_out_ || (options_->skip_gtids && event.type != kMariaDbGtid);
  }
  if (event.type == kPreviousGtids || event.type == kGtidList) return options_->skip_gtids;
  if (!gtid_is_left_out_) return false;
  if (role == EventRole::kXid ||
      (role == EventRole::kQuery && closes_transaction(parse_query(event, *format_, scratch_).sql))) {
    gtid_is_left_out_ = false;
  }
  return event.type != kStop && event.type != kFormatDescription && event.type != kRotate && event.type != kIgnorable &&
         event.type != kIncident;
}

// Each packed event is printed as if it stood at the payload's end, and with a checksum if the log has them.
void Script::print_payload(const Entry& entry) {
  const Event payload = entry.event;
  put_plain(text_.end(), entry);
  in_payload_ = true;
  for_each_packed(payload, [&](const Event& event) {
    Entry packed = make_entry(event, {event.body}, entry.has_checksum, unpacked_);
    packed.event.end_position = payload.end_position;
    take(packed, *format_, payload.end_position, false);
  });
  in_payload_ = false;
  if (!options_->short_form) text_.end().append("# End of compressed events.\n");
}

void Script::commit_filtered_transaction() {
  if (std::exchange(has_filtered_part_, false)) output_->write("COMMIT /* added by mysqlbinlog *//*!*/;\n");
}

void Script::end_transaction() noexcept { in_transaction_ = gtid_is_open_ = has_filtered_part_ = false; }

// A GTID is given back by rolling back a transaction under it.
void Script::end_log() {
  const bool holds_gtid = gtid_is_open_ && !options_->skip_gtids;
  if (!in_transaction_ && holds_gtid) output_->write("BEGIN /*added by mysqlbinlog */ /*!*/;\n");
  if (in_transaction_ || holds_gtid) output_->write("ROLLBACK /* added by mysqlbinlog */ /*!*/;\n");
  if (!options_->skip_gtids && !is_mariadb_) {
    output_->write("SET @@SESSION.GTID_NEXT= 'AUTOMATIC' /* added by mysqlbinlog */ /*!*/;\n");
  }
  in_transaction_ = gtid_is_open_ = false;
}

}  // namespace rowtap::mysqlbinlog
