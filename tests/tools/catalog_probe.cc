// Keeps one catalog for test_catalog*.py and benchmarks/catalog.py. Each line of input is a command, with tabs between
// its parts, and gets one line of JSON.
//
//   server URL [DATABASE...]    replaces the catalog with the server's; prints the seconds that took
//   dump PATH VERSION           adds a dump; prints the warnings
//   log PATH [folding|exact]    applies what is new in a binlog; prints its statements and table maps
//   show [DATABASE TABLE]...    prints those tables, or all
//   locked URL                  prints the tables under DDL
//   repeat COUNT SQL...         copies the catalog and applies each statement in turn; prints the seconds for one

#include <fmt/format.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "base/json_escape.h"
#include "base/words.h"
#include "binlog/query_event.h"
#include "binlog/table_map.h"
#include "charset/charset.h"
#include "mysql/catalog_reader.h"
#include "rowtap/error.h"
#include "schema/dump_reader.h"

namespace rowtap {
namespace {

using Arguments = std::vector<std::string>;

std::string json(std::string_view text) {
  std::string escaped(json_escaped_room(text.size()), '\0');
  escaped.resize(static_cast<std::size_t>(write_json_escaped(escaped.data(), text) - escaped.data()));
  return '"' + escaped + '"';
}

template <typename Items, typename Print>
std::string list(const Items& items, const Print& print) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ",") + print(item);
  return "[" + text + "]";
}

std::string name_json(const ObjectName& name) { return fmt::format("[{},{}]", json(name.database), json(name.table)); }

std::string column_json(const Column& column) {
  return fmt::format(R"({{"name":{},"type":{},"charset":{},"nullable":{},"unsigned":{},"generated":{},"invisible":{},)"
                     R"("labels":{},"default":{}}})",
                     json(column.name), json(column.declared_type), json(column.charset), column.nullable,
                     column.is_unsigned, column.generated, column.invisible, list(column.labels, json),
                     column.default_literal ? json(*column.default_literal) : "null");
}

std::string key_json(const Key& key) {
  const auto part_json = [](const KeyPart& part) { return fmt::format("[{},{}]", json(part.column), part.prefix); };
  return fmt::format("[{},{},{}]", json(key.name), key.is_unique(), list(key.parts, part_json));
}

std::string table_json(const TableEntry& entry) {
  const TableDefinition* table = entry.definition.get();
  if (table == nullptr) {
    const std::string_view state = entry.presence == Presence::kAbsent ? "absent" : "unknown";
    return fmt::format(R"({{"name":{},"kind":"{}","reason":{}}})", name_json(entry.name), state, json(entry.reason));
  }
  using Kind = TableDefinition::Kind;
  const auto column_name = [&](std::size_t index) { return json(table->columns[index].name); };
  const auto doubt_json = [](const DoubtfulLabel& doubt) { return fmt::format("[{},{}]", doubt.column, doubt.label); };
  return fmt::format(R"({{"name":{},"kind":"{}","columns":{},"primary_key":{},"keys":{},"doubtful":{},"charset":{},)"
                     R"("keys_uncertain":{}}})",
                     name_json(entry.name),
                     table->kind == Kind::kView       ? "view"
                     : table->kind == Kind::kSequence ? "sequence"
                                                      : "table",
                     list(table->columns, column_json), list(table->primary_key(), column_name),
                     list(table->keys, key_json), list(table->doubtful_labels, doubt_json), json(table->charset),
                     table->keys_uncertain);
}

template <typename Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Probe {
 public:
  std::string run(const std::string& command, const Arguments& arguments) {
    if (command == "server") return server(arguments);
    if (command == "dump") return dump(arguments);
    if (command == "log") return log(arguments);
    if (command == "repeat") return repeat(arguments);
    if (command != "locked") return show(arguments);
    Connection connection = connect(arguments.at(0));
    return list(tables_under_ddl(connection), name_json);
  }

 private:
  Connection connect(const std::string& url) {
    const ServerAddress address = ServerAddress::parse(url);
    return {address, address.endpoints.front(), stop_};
  }

  std::string server(const Arguments& arguments) {
    Connection connection = connect(arguments.at(0));
    format_.server = connection.version();
    const auto wanted = [&](const std::string& database) {
      return std::find(arguments.begin() + 1, arguments.end(), database) != arguments.end();
    };
    return fmt::to_string(seconds_of([&] { catalog_ = read_catalog(connection, wanted); }));
  }

  std::string dump(const Arguments& arguments) {
    std::vector<std::string> warnings;
    const auto warn = [&](const std::string& warning) { warnings.push_back(warning); };
    read_dump(arguments.at(0), {.server = ServerVersion::parse(arguments.at(1)), .warn = warn}, catalog_);
    return list(warnings, json);
  }

  std::string log(const Arguments& arguments) {
    if (path_ != arguments.at(0)) offset_ = 4;
    path_ = arguments.at(0);
    if (arguments.size() > 1) folding_ = arguments[1] == "folding";
    std::ifstream file(path_, std::ios::binary);
    file.seekg(offset_);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    offset_ += static_cast<std::streamoff>(bytes.size());

    std::vector<std::string> seen;
    for (Bytes rest = as_bytes(bytes); !rest.empty();) {
      Event event = parse_event_header(rest);
      if (event.type == EventType::kFormatDescription) format_ = parse_format(rest.first(event.size));
      event.body = event.body.first(event.size - kEventHeaderBytes - kChecksumBytes);
      rest = rest.subspan(event.size);
      if (event.type == EventType::kQuery) seen.push_back(apply(event));
      if (event.type == EventType::kTableMap) seen.push_back(check_layout(event));
    }
    return list(seen, std::identity());
  }

  std::string apply(const Event& event) {
    Buffer scratch;
    const QueryEvent query = parse_query(event, format_, scratch);
    const QuerySettings settings = parse_query_settings(query.status_variables, format_.server);
    const Statement statement = parse_statement(
        query.sql, {.server = format_.server,
                    .default_database = std::string(query.database),
                    .sql_mode = settings.sql_mode,
                    .client_charset = Charset::of_collation(settings.client_collation, format_.server.flavor),
                    .connection_charset = Charset::of_collation(settings.connection_collation, format_.server.flavor),
                    .server_charset = Charset::of_collation(settings.server_collation, format_.server.flavor),
                    .explicit_defaults_for_timestamp = settings.explicit_defaults_for_timestamp,
                    .lower_case_table_names = folding_,
                    .thread_id = query.thread_id,
                    .thread_specific = event.has(Event::kThreadSpecific)});
    if (query.error_code == 0) {
      catalog_.apply(statement);
    } else {
      catalog_.forget(statement, "it failed");
    }
    return fmt::format(R"({{"sql":{},"is_dml":{}}})", json(statement.sql), statement.kind == StatementKind::kDml);
  }

  std::string check_layout(const Event& event) {
    const TableMap map = parse_table_map(event.body.subspan(format_.post_header_size(event.type)), format_.server);
    const auto table = catalog_.find({std::string(map.database), std::string(map.table)});
    const auto layout = table ? table->row_layout() : TableDefinition::RowLayout();
    return fmt::format(R"({{"logged":{},"least":{},"most":{}}})", map.columns.size(), layout.logged.size(),
                       layout.logged.size() + layout.max_hidden_tail);
  }

  [[nodiscard]] std::string show(const Arguments& arguments) const {
    std::vector<TableEntry> entries;
    if (arguments.empty()) catalog_.for_each_table([&](const TableEntry& entry) { entries.push_back(entry); });
    for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
      entries.push_back(catalog_.table({arguments[index], arguments[index + 1]}));
    }
    return list(entries, table_json);
  }

  std::string repeat(const Arguments& arguments) {
    const std::size_t count = std::stoul(arguments.at(0));
    const double seconds = seconds_of([&] {
      for (std::size_t done = 0; done < count; ++done) {
        const Catalog before = catalog_;
        catalog_.apply(parse_statement(arguments.at(1 + done % (arguments.size() - 1)), {.server = format_.server}));
      }
    });
    return fmt::to_string(seconds / static_cast<double>(count));
  }

  StopSignal stop_;
  Catalog catalog_;
  Format format_;
  std::string path_;
  std::streamoff offset_ = 0;
  std::optional<bool> folding_;
};

}  // namespace
}  // namespace rowtap

int main() {
  rowtap::Probe probe;
  for (std::string line; std::getline(std::cin, line);) {
    const auto parts = rowtap::split_at('\t', line);
    try {
      std::cout << probe.run(std::string(parts.front()), {parts.begin() + 1, parts.end()}) << std::endl;
    } catch (const rowtap::Error& error) {
      std::cout << R"({"error":)" << rowtap::json(error.what()) << "}" << std::endl;
    }
  }
}
