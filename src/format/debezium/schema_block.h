#pragma once

#include <span>
#include <string>
#include <string_view>

#include "format/debezium/field.h"

// The schemas that Kafka Connect's JSON converter puts before a payload: `{"schema":…,"payload":`.
namespace rowtap::debezium {

// `fields` are those of the table's columns.
std::string key_opening(std::string_view server_name, const Table& table, std::span<const Field> fields);
std::string value_opening(std::string_view server_name, const Table& table, std::span<const Field> fields);

}  // namespace rowtap::debezium
