#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/warnings.h"
#include "binlog/payload_reader.h"
#include "inspect/mysqlbinlog/gtid_text.h"
#include "inspect/mysqlbinlog/load_files.h"
#include "inspect/mysqlbinlog/row_block.h"
#include "inspect/mysqlbinlog/session_text.h"

namespace rowtap::mysqlbinlog {

// Chooses among a log's events and turns them into the SQL script that replays them. Errors carry no place.
//
// Text is held until its statement is whole, and dropped if that never happens. An event that is filtered out leaves
// its `# at` line, which appears with the next one that is printed.
class Script {
 public:
  // Writes the opening lines. The references must outlive it.
  Script(const Options& options, Output& output, Warnings& warnings);
  ~Script();

  void enter_file(const std::string& name);
  // False if the event lies behind the chosen range, which then has ended.
  bool take(const Entry& entry, const Format& format, std::uint64_t offset, bool is_last_log);

  // Whether the events ahead of --start-position matter; then they go to pass_over().
  [[nodiscard]] bool follows_ddl() const noexcept { return schema_ != nullptr; }
  void pass_over(const Entry& entry, const Format& format, std::uint64_t offset);

  // Rolls back what is unfinished and writes the closing lines; also after an error.
  void finish(bool has_failed);
  // An error that MySQL's program reads on after.
  [[nodiscard]] const std::optional<Error>& survived_error() const noexcept { return survived_error_; }

 private:
  bool is_ahead_of_start(const Event& event);
  bool is_left_out_by_gtid(const Event& event);
  void follow_ddl(const Event& event, std::uint64_t offset);
  template <typename Visit>
  void for_each_packed(const Event& payload, Visit visit);

  // These are false if the text must wait for later events.
  bool print(const Entry& entry, const Event& logged);
  bool print_query(const Entry& entry);
  bool print_load(const Entry& entry);
  bool print_rows(const Entry& entry);

  void print_format(const Entry& entry);
  void print_gtid(const Entry& entry);
  void print_payload(const Entry& entry);
  void put_plain(Buffer& out, const Entry& entry);
  void put_query(const Entry& entry, const QueryEvent& query);
  [[nodiscard]] bool is_filtered(const Event& event, const QueryEvent& query) const;
  void commit_filtered_transaction();
  void end_transaction() noexcept;
  void end_log();

  const Options* options_;
  Output* output_;
  Warnings* warnings_;
  const Format* format_ = nullptr;
  bool is_mariadb_ = false;

  std::unique_ptr<LogSchema> schema_;
  Headings headings_;
  GtidText gtid_text_;
  SessionText session_;
  RowBlock rows_;
  LoadFiles load_files_;
  PayloadReader payload_;
  HeldText text_;
  // The values for a statement that has not come yet, and may be filtered out.
  Buffer statement_context_;
  Buffer scratch_;
  Buffer renamed_;
  Buffer unpacked_;

  std::uint64_t events_seen_ = 0;
  bool has_started_ = false;
  bool has_seen_format_ = false;
  bool has_printed_format_ = false;
  bool in_payload_ = false;

  // The last GTID event; its views are stale once the next event comes.
  GtidEvent gtid_;
  bool gtid_is_left_out_ = false;
  bool gtid_is_open_ = false;
  bool in_transaction_ = false;
  bool has_filtered_part_ = false;
  std::optional<Error> survived_error_;
};

}  // namespace rowtap::mysqlbinlog
