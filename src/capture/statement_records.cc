#include "capture/statement_records.h"

#include <array>

#include "base/fail.h"

namespace rowtap {

void append_statement(Spool& spool, const Record& record, const Subject& subject, std::string_view sql) {
  const ObjectName renamed_to = subject.renamed_to.value_or(ObjectName{});
  Buffer names;
  for (const std::string* name :
       {&subject.name.database, &subject.name.table, &renamed_to.database, &renamed_to.table}) {
    const std::array size{static_cast<std::uint32_t>(name->size())};
    names.append(std::as_bytes(std::span(size)));
    names.append(*name);
  }
  spool.append(record, {names.bytes(), as_bytes(sql)});
}

Subject read_subject(ByteReader& payload) {
  Subject subject;
  ObjectName renamed_to;
  for (std::string* name : {&subject.name.database, &subject.name.table, &renamed_to.database, &renamed_to.table}) {
    *name = payload.text(payload.u32());
  }
  if (!renamed_to.table.empty()) subject.renamed_to = std::move(renamed_to);
  return subject;
}

void append_refusal(Spool& spool, Record record, const Error& error) {
  record.kind = Record::Kind::kRefusal;
  record.count = static_cast<std::uint64_t>(error.kind());
  spool.append(record, {as_bytes(error.what())});
}

bool is_delivered(const Subject& subject, const TableFilter& filter) {
  const auto is_wanted = [&](const ObjectName& name) {
    return name.table.empty() ? filter.wants_database(name.database) : filter.wants_table(name.database, name.table);
  };
  return is_wanted(subject.name) || (subject.renamed_to && is_wanted(*subject.renamed_to));
}

bool is_delivered(const LoggedDml& dml, const TableFilter& filter, bool emit_statements, Warnings& warnings) {
  const auto warn_once = [&](std::string topic, std::string_view message) {
    if (warnings.is_new(std::move(topic))) warnings.warn(fmt::format("{}:{}: {}", dml.file, dml.offset, message));
  };
  // Heartbeat and checksum tools, and managed services, write their own tables by statement.
  if (!dml.table.table.empty() && !filter.wants_table(dml.table.database, dml.table.table)) {
    const std::string name = dml.table.database + '.' + dml.table.table;
    if (!is_system_database(dml.table.database)) {
      warn_once("statements on " + name, "passing over DML on the unwanted table " + name +
                                             " that is logged as statements; what they change elsewhere, through "
                                             "triggers, functions or views, is missed");
    }
    return false;
  }
  constexpr std::string_view kProblem =
      "DML is logged as a statement, so its rows are unknown; set binlog_format=ROW on the server and in all sessions";
  if (!emit_statements)
    fail(ErrorKind::kUnsupported, "{}, and get past what is logged with --statements emit", kProblem);
  warn_once("statements", fmt::format("{}; printing such statements as they are", kProblem));
  return !dml.is_secret;
}

}  // namespace rowtap
