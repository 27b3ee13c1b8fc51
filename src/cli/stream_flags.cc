#include "cli/stream_flags.h"

#include "cli/report.h"

namespace rowtap::cli {

void add_filter_flags(Flags& command, std::vector<std::string>& include, std::vector<std::string>& exclude) {
  command.list("--include", include, "DB.TABLE", "Only these tables; * is any text; repeatable");
  command.list("--exclude", exclude, "DB.TABLE", "Not these tables");
}

void StreamFlags::add_to(Flags& command, bool looks_around) {
  add_choice_of_log(command, looks_around);
  command.toggle("--with-sql", plain_.with_sql, "Add the original statement to row events, if it is logged");
  add_policies(command, looks_around);
}

void StreamFlags::add_choice_of_log(Flags& command, bool starts_at_top, bool refuses_empty_bounds) {
  const auto add_bound = std::bind_front(refuses_empty_bounds ? &Flags::filled_text : &Flags::text, &command);
  add_bound("--from", plain_.from, "POSITION",
            starts_at_top ? "Start at FILE:OFFSET, behind a GTID set, or at a time"
                          : "now (default), earliest, FILE:OFFSET, a GTID set, or a time such as '10m ago'");
  add_bound("--until", plain_.until, "POSITION", "Stop at the end, FILE:OFFSET, a GTID set or a time");
  add_filter_flags(command, include_, exclude_);
  command.text("--schema", plain_.schema_dump, "DUMP.sql",
               "mysqldump's output with the tables as they were at the start");
}

void StreamFlags::add_policies(Flags& command, bool looks_around) {
  unknown_schema_ = looks_around ? "positional" : "stop";
  statements_ = looks_around ? "emit" : "stop";
  command.choice("--unknown-schema", unknown_schema_, {"stop", "positional"},
                 "At a table whose columns are unknown (default: " + unknown_schema_ + ")");
  command.choice("--statements", statements_, {"stop", "emit"},
                 "At DML that is logged as a statement (default: " + statements_ + ")");
}

StreamOptions StreamFlags::options() const {
  StreamOptions options = plain_;
  options.filter = TableFilter(include_, exclude_);
  options.unknown_schema = unknown_schema_ == "stop" ? UnknownSchema::kStop : UnknownSchema::kPositional;
  options.statements = statements_ == "stop" ? Statements::kStop : Statements::kEmit;
  options.on_warning = [](const std::string& message) { report("warning: " + message); };
  options.on_notice = report;
  return options;
}

}  // namespace rowtap::cli
