#include "snapshot/progress.h"

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::string_view kVersion = "1";
constexpr std::size_t kMostOwedKeys = 64;

[[noreturn]] void fail_damaged() {
  fail(ErrorKind::kState, "the stored progress of a snapshot is damaged, or from a newer rowtap");
}

std::string escaped(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    if (byte > ' ' && byte < 0x7f && std::string_view("%/\"'\\").find(byte) == std::string_view::npos) {
      out += byte;
    } else {
      out += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return out;
}

template <typename Number>
Number number_in(std::string_view digits, int base) {
  const std::optional<Number> number = parse_number<Number>(digits, base);
  if (!number) fail_damaged();
  return *number;
}

std::string unescaped(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      out += text[i];
      continue;
    }
    if (i + 2 >= text.size()) fail_damaged();
    out += static_cast<char>(number_in<unsigned char>(text.substr(i + 1, 2), 16));
    i += 2;
  }
  return out;
}

ObjectName name_in(std::string_view value) {
  const std::vector<std::string_view> parts = split_at('/', value);
  if (parts.size() != 2) fail_damaged();
  return {unescaped(parts[0]), unescaped(parts[1])};
}

class Writer {
 public:
  void mark(std::string_view field, bool is_set) {
    if (is_set) text_ += fmt::format(" {}", field);
  }
  void value(std::string_view field, std::string_view value) {
    if (!value.empty()) text_ += fmt::format(" {}={}", field, escaped(value));
  }
  void name(std::string_view field, const ObjectName& name) {
    if (!name.table.empty()) text_ += fmt::format(" {}={}/{}", field, escaped(name.database), escaped(name.table));
  }

  void request(const SnapshotRequest& request) {
    mark("request", true);
    for (const std::string& pattern : request.tables.include) value("include", pattern);
    for (const std::string& pattern : request.tables.exclude) value("exclude", pattern);
    if (request.except) {
      mark("except", true);
      for (const std::string& pattern : request.except->include) value("include", pattern);
      for (const std::string& pattern : request.except->exclude) value("exclude", pattern);
    }
    value("where", request.where);
    mark("optional", request.may_match_nothing);
    value("label", request.label);
  }

  void table(const TableProgress& table) {
    name("table", table.name);
    if (table.is_at_start() || table.owed_keys.size() > kMostOwedKeys) return;
    value("columns", table.columns);
    value("order", table.cursor.signature);
    value("after", table.cursor.key);
    mark("scanned", table.is_scanned);
    value("rows", std::to_string(table.rows));
    for (const std::string& key : table.owed_keys) value("key", key);
  }

  std::string take() { return std::move(text_); }

 private:
  std::string text_{kVersion};
};

bool read_request_field(SnapshotRequest& request, std::string_view field, std::string value) {
  TablePatterns& patterns = request.except ? *request.except : request.tables;
  if (field == "include") {
    patterns.include.push_back(std::move(value));
  } else if (field == "exclude") {
    patterns.exclude.push_back(std::move(value));
  } else if (field == "except") {
    request.except.emplace();
  } else if (field == "where") {
    request.where = std::move(value);
  } else if (field == "optional") {
    request.may_match_nothing = true;
  } else if (field == "label") {
    request.label = std::move(value);
  } else {
    return false;
  }
  return true;
}

void read_table_field(TableProgress& table, std::string_view field, std::string value) {
  if (field == "columns") {
    table.columns = std::move(value);
  } else if (field == "order") {
    table.cursor.signature = std::move(value);
  } else if (field == "after") {
    table.cursor.key = std::move(value);
  } else if (field == "scanned") {
    table.is_scanned = true;
  } else if (field == "rows") {
    table.rows = number_in<std::uint64_t>(value, 10);
  } else if (field == "key") {
    table.owed_keys.insert(std::move(value));
  } else {
    fail_damaged();
  }
}

void read_field(RequestProgress& progress, std::string_view field, std::string_view value) {
  if (progress.table) {
    read_table_field(*progress.table, field, unescaped(value));
  } else if (field == "begun") {
    progress.has_begun = true;
  } else if (field == "nocase") {
    progress.ignores_case = true;
  } else if (field == "passed") {
    progress.passed = name_in(value);
  } else if (field == "owed") {
    progress.owed_tables.insert(name_in(value));
  } else if (field == "table") {
    progress.table = TableProgress{.name = name_in(value)};
  } else if (!read_request_field(progress.request, field, unescaped(value))) {
    fail_damaged();
  }
}

}  // namespace

std::string progress_text(const SnapshotProgress& progress) {
  if (progress.empty()) return {};
  Writer out;
  for (const RequestProgress& entry : progress) {
    out.request(entry.request);
    out.mark("begun", entry.has_begun);
    out.mark("nocase", entry.ignores_case);
    out.name("passed", entry.passed);
    for (const ObjectName& name : entry.owed_tables) out.name("owed", name);
    if (entry.table) out.table(*entry.table);
  }
  return out.take();
}

SnapshotProgress parse_progress(std::string_view text) {
  SnapshotProgress progress;
  if (text.empty()) return progress;
  const std::vector<std::string_view> words = split_at(' ', text);
  if (words.size() < 2 || words[0] != kVersion || words[1] != "request") fail_damaged();
  for (const std::string_view word : std::span(words).subspan(1)) {
    const std::size_t equals = word.find('=');
    if (word == "request") {
      progress.emplace_back();
    } else {
      read_field(progress.back(), word.substr(0, equals),
                 equals == std::string_view::npos ? "" : word.substr(equals + 1));
    }
  }
  return progress;
}

}  // namespace rowtap
