#include "config/document.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "base/fail.h"
#include "base/file.h"
#include "base/utf8.h"
#include "base/words.h"

namespace rowtap {
namespace {

using Kind = ConfigNode::Kind;

constexpr std::size_t kMostBytes = std::size_t{16} << 20;
constexpr std::size_t kNowhere = std::string_view::npos;

ConfigNode convert(const toml::node& source, const std::string& path);

void convert_table(const toml::table& table, ConfigNode& node) {
  std::vector<std::pair<const toml::key*, const toml::node*>> entries;
  for (const auto& [key, value] : table) entries.emplace_back(&key, &value);
  std::ranges::stable_sort(entries, [](const auto& one, const auto& other) {
    return one.first->source().begin < other.first->source().begin;
  });
  for (const auto& [key, value] : entries) {
    ConfigNode child = convert(*value, node.path + (node.path.empty() ? "" : ".") + printable(key->str()));
    child.key = key->str();
    node.children.push_back(std::move(child));
  }
}

ConfigNode convert(const toml::node& source, const std::string& path) {
  ConfigNode node{.path = path, .line = source.source().begin.line};
  if (const auto* table = source.as_table()) {
    convert_table(*table, node);
  } else if (const auto* array = source.as_array()) {
    node.kind = Kind::kArray;
    for (const toml::node& element : *array) node.children.push_back(convert(element, path));
  } else if (const auto* text = source.as_string()) {
    node.kind = Kind::kText;
    node.text = text->get();
  } else if (const auto* real = source.as_floating_point()) {
    node.kind = Kind::kReal;
    node.text = fmt::format("{:f}", real->get());
  } else if (source.is_integer() || source.is_boolean()) {
    node.kind = source.is_integer() ? Kind::kInteger : Kind::kFlag;
    node.number = source.is_integer() ? source.as_integer()->get() : std::int64_t{source.as_boolean()->get()};
    node.text = std::to_string(node.number);
  } else {
    node.kind = Kind::kTime;
    std::ostringstream shown;
    shown << toml::node_view<const toml::node>(source);
    node.text = shown.str();
  }
  return node;
}

// The parser quotes what it saw, which may be part of a password.
std::string explain(std::string_view description) {
  const std::size_t colon = description.find(": ");
  const std::string_view scope = description.substr(0, colon);
  std::string_view problem = colon == kNowhere ? description : description.substr(colon + 2);
  if (problem.starts_with("cannot redefine") || problem.starts_with("cannot insert")) {
    return printable(problem) + "; each key and each [table] may stand only once";
  }
  if (problem.starts_with("unknown escape")) {
    return "a backslash starts no known escape; double it, or put the text in 'single quotes'";
  }
  if (scope.ends_with("string") && (problem.find("control char") != kNowhere || problem.ends_with("end-of-file"))) {
    return "a string is not closed on its line, or holds a control character";
  }
  for (const std::string_view value : {"value", "boolean", "floating-point", "integer", "date", "time"}) {
    if (scope.ends_with(value)) return "the value is missing or malformed; text goes in \"straight quotes\"";
  }
  problem = problem.substr(0, problem.starts_with("expected") ? problem.find(", saw") : problem.find('\''));
  return printable(without_blanks(problem));
}

// What a mail or a web page leaves in a line, and the parser's own words don't name.
std::string_view hint_for(std::string_view toml, std::size_t line_number) {
  const std::vector<std::string_view> lines = split_at('\n', toml);
  if (line_number == 0 || line_number > lines.size()) return {};
  const std::string_view line = lines[line_number - 1];
  if (line.starts_with("```")) return "; remove the ``` lines that came with the copied text";
  if (line.find('\r') < line.size() - 1) return "; save the file with lines that end in LF or CRLF";
  if (line.find("\xc2\xa0") != kNowhere) return "; this line holds a no-break space, so type its blanks anew";
  return {};
}

void check_encoding(std::string_view toml, const std::string& name) {
  if (toml.starts_with("\xff\xfe") || toml.starts_with("\xfe\xff") || toml.substr(0, 4).find('\0') != kNowhere) {
    fail(ErrorKind::kUsage, "{}: the file is UTF-16 or not text at all; save it as UTF-8", name);
  }
  std::size_t number = 0;
  for (const std::string_view line : split_at('\n', toml)) {
    ++number;
    if (!is_utf8(line)) fail(ErrorKind::kUsage, "{}:{}: this line is not UTF-8; save the file as UTF-8", name, number);
  }
}

}  // namespace

std::string read_document_file(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    fail(ErrorKind::kUsage, "{} is a directory; name the configuration file, such as {}", path,
         (std::filesystem::path(path) / "rowtap.toml").string());
  }
  const File file = File::open(path);
  std::string text;
  std::array<char, 16384> block{};
  while (const std::size_t size = file.read(block)) {
    text.append(block.data(), size);
    if (text.size() > kMostBytes) fail(ErrorKind::kUsage, "{} is over 16 MiB, so it is no configuration file", path);
  }
  return text;
}

ConfigNode parse_document(std::string_view toml, const std::string& name) {
  check_encoding(toml, name);
  try {
    return convert(toml::parse(toml), {});
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::kUsage, "{}:{}: not valid TOML at column {}: {}{}", name, error.source().begin.line,
         error.source().begin.column, explain(error.description()), hint_for(toml, error.source().begin.line));
  }
}

}  // namespace rowtap
