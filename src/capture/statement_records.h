#pragma once

#include <cstdint>
#include <string_view>

#include "base/byte_reader.h"
#include "base/warnings.h"
#include "capture/spool.h"
#include "rowtap/error.h"
#include "rowtap/filter.h"
#include "schema/statement.h"

// Statements in a spool, and which of them a reader gets.
namespace rowtap {

void append_statement(Spool& spool, const Record& record, const Subject& subject, std::string_view sql);
// Leaves `payload` at the statement's text.
Subject read_subject(ByteReader& payload);

// `record` tells the event.
void append_refusal(Spool& spool, Record record, const Error& error);

// For DDL and TRUNCATE.
bool is_delivered(const Subject& subject, const TableFilter& filter);

// DML that is logged as a statement. Where refusals are deferred, its record has `table` in the place of the new name,
// and no text if it is secret.
struct LoggedDml {
  // Empty unless it is known to change this one table.
  ObjectName table;
  std::string_view file;
  std::uint64_t offset = 0;
  bool is_secret = false;
};

// Throws ErrorKind::kUnsupported if it can be neither delivered nor left out.
bool is_delivered(const LoggedDml& dml, const TableFilter& filter, bool emit_statements, Warnings& warnings);

}  // namespace rowtap
