#include "config/section.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/digests.h"
#include "base/fail.h"
#include "base/hex.h"
#include "base/parse_number.h"
#include "base/time_text.h"
#include "base/words.h"
#include "config/section_state.h"
#include "config/variables.h"

namespace rowtap {
namespace {

using Kind = ConfigNode::Kind;

std::filesystem::path absolute_path(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::path whole = std::filesystem::absolute(path.empty() ? "." : path, error);
  if (error) fail(ErrorKind::kIo, "can't tell the working directory: {}", error.message());
  return whole;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  double count = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, count, std::chars_format::fixed);
  if (error != std::errc{}) return {};
  std::string unit = option_spelling(without_blanks({rest, end}));
  if (const std::size_t power = unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit.front());
      power != std::string::npos) {
    unit.erase(0, 1);
    // A bare K, M or G is binary, as in my.cnf.
    count *= std::pow(unit == "b" ? 1000.0 : 1024.0, static_cast<double>(power + 1));
    if (unit == "ib" || unit == "i") unit.clear();
  }
  const bool in_range = count >= 0 && count < 0x1p63;
  if (!in_range || (!unit.empty() && unit != "b")) return {};
  return static_cast<std::uint64_t>(std::llround(count));
}

void append_canonical(std::string& out, const ConfigNode& node) {
  out += fmt::format("{} {}:{} {}:{} {};", static_cast<int>(node.kind), node.key.size(), node.key, node.text.size(),
                     node.text, node.children.size());
  if (node.text.find("${") != std::string::npos) {
    try {
      const std::string expanded = expand_variables(node.text);
      out += fmt::format("={}:{}", expanded.size(), expanded);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): whoever reads the key reports it.
    }
  }
  std::vector<const ConfigNode*> children;
  children.reserve(node.children.size());
  for (const ConfigNode& child : node.children) children.push_back(&child);
  std::ranges::stable_sort(children, {}, &ConfigNode::key);
  for (const ConfigNode* child : children) append_canonical(out, *child);
}

}  // namespace

ConfigNode* Section::State::find(std::string_view key) const {
  const auto found = std::ranges::find(table->children, key, &ConfigNode::key);
  return found == table->children.end() ? nullptr : &*found;
}

ConfigNode* Section::State::ask(std::string_view key) const {
  if (std::ranges::find(table->asked, key) == table->asked.end()) table->asked.emplace_back(key);
  return find(key);
}

std::string Section::State::text(const ConfigNode& node, std::string_view expected) const {
  if (node.kind != Kind::kText) refuse_type(node, expected);
  if (document->name.empty()) return node.text;
  return origin(node).blame([&] { return expand_variables(node.text); });
}

std::string Section::State::amount(const ConfigNode& node, std::string_view expected) const {
  if (node.kind == Kind::kInteger || node.kind == Kind::kReal) return node.text;
  return std::string(without_blanks(text(node, expected)));
}

void Section::State::collect_texts(ConfigNode& node, const std::string& prefix,
                                   std::vector<std::pair<std::string, std::string>>& entries) const {
  node.asked.clear();
  for (ConfigNode& child : node.children) {
    node.asked.push_back(child.key);
    const std::string name = prefix + child.key;
    if (child.kind == Kind::kTable) {
      collect_texts(child, name + '.', entries);
    } else if (child.kind == Kind::kFlag) {
      entries.emplace_back(name, child.number != 0 ? "true" : "false");
    } else {
      entries.emplace_back(name, child.kind == Kind::kInteger ? child.text : text(child));
    }
  }
}

Section Section::State::open(ConfigNode& node, std::string_view header) const {
  if (node.kind != Kind::kTable) refuse_type(node, fmt::format("a table that begins with {}", header));
  return Section(std::make_shared<State>(State{document, &node}));
}

Section Section::from_file(const std::string& path) {
  Section root = from_text(read_document_file(path), path);
  root.state_->document->directory = absolute_path(path).parent_path();
  return root;
}

Section Section::from_text(std::string_view toml, const std::string& name) {
  const auto document =
      std::make_shared<State::Document>(State::Document{name, absolute_path({}), parse_document(toml, name)});
  return Section(std::make_shared<State>(State{document, &document->root}));
}

Section Section::from_flags(const std::vector<std::pair<std::string, std::string>>& flags) {
  Section root = from_text({}, {});
  for (const auto& [key, value] : flags) {
    root.state_->table->children.push_back({.kind = Kind::kText, .key = key, .path = key, .text = value});
  }
  return root;
}

bool Section::has(std::string_view key) const { return state_->find(key) != nullptr; }

std::optional<std::string> Section::text(std::string_view key) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  return state_->text(*node);
}

std::optional<std::string> Section::scalar(std::string_view key) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  return node->kind == Kind::kTime ? node->text : state_->amount(*node, "text in quotes");
}

// Here and below text will do too, since only text can come from a variable.
std::optional<bool> Section::flag(std::string_view key) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  if (node->kind == Kind::kFlag) return node->number != 0;
  const std::string word = option_spelling(state_->text(*node, "true or false"));
  if (word != "true" && word != "false") fail(key, "must be true or false");
  return word == "true";
}

std::optional<std::int64_t> Section::integer(std::string_view key, std::int64_t least, std::int64_t most) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  const std::string expected = fmt::format("a whole number from {} to {}", least, most);
  const std::string digits = state_->amount(*node, expected);
  const auto number = parse_number<std::int64_t>(digits);
  if (!number || *number < least || *number > most) fail(key, "must be " + expected);
  return number;
}

std::optional<std::chrono::milliseconds> Section::duration(std::string_view key) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  const std::string expected = R"(a duration such as "500ms", "30s", "1h30m" or "7d")";
  const std::string text = state_->amount(*node, expected);
  try {
    return parse_duration(text);
  } catch (const Error&) {
    fail(key, "must be " + expected);
  }
}

std::optional<std::uint64_t> Section::bytes(std::string_view key) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  const std::string expected = R"(a size such as "64MiB" or "1.5GB", or a number of bytes)";
  const auto count = parse_bytes(state_->amount(*node, expected));
  if (!count) fail(key, "must be " + expected);
  return count;
}

std::optional<std::string> Section::choice(std::string_view key, std::initializer_list<std::string_view> choices) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  const std::vector<std::string> words(choices.begin(), choices.end());
  std::string expected;
  for (const std::string& word : words) {
    if (!expected.empty()) expected += &word == &words.back() ? " or " : ", ";
    expected += '"' + word + '"';
  }
  const std::string given = state_->text(*node, expected);
  for (const std::string& word : words) {
    if (option_spelling(word) == option_spelling(without_blanks(given))) return word;
  }
  fail(key, fmt::format("must be {}; did you mean \"{}\"?", expected, nearest_word(given, words)));
}

std::optional<std::string> Section::path(std::string_view key) {
  const auto given = text(key);
  if (!given) return {};
  if (without_blanks(*given).empty() || given->find('\0') != std::string::npos) fail(key, "must be a path");
  if (given->starts_with("~/")) fail(key, "~ is not expanded here; write ${HOME}, or the whole path");
  return resolve_path(*given);
}

std::optional<std::vector<std::string>> Section::texts(std::string_view key) {
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  constexpr std::string_view kExpected = R"(a list of texts in quotes, such as ["a", "b"])";
  if (node->kind != Kind::kArray) return std::vector{state_->text(*node, kExpected)};
  std::vector<std::string> list;
  list.reserve(node->children.size());
  for (const ConfigNode& element : node->children) list.push_back(state_->text(element, kExpected));
  return list;
}

std::pair<bool, std::vector<std::string>> Section::flag_and_texts(std::string_view key) {
  std::pair<bool, std::vector<std::string>> found;
  const auto take = [&](const ConfigNode& element) {
    if (element.kind == Kind::kFlag) {
      found.first = element.number != 0;
    } else {
      found.second.push_back(state_->text(element, R"(true, or a list of texts in quotes, such as ["a", "b"])"));
    }
  };
  const ConfigNode* node = state_->ask(key);
  if (node == nullptr) return found;
  if (node->kind != Kind::kArray) take(*node);
  if (node->kind == Kind::kArray) std::ranges::for_each(node->children, take);
  return found;
}

std::vector<std::pair<std::string, std::string>> Section::text_table(std::string_view key) {
  std::vector<std::pair<std::string, std::string>> entries;
  ConfigNode* node = state_->ask(key);
  if (node == nullptr) return entries;
  if (node->kind != Kind::kTable) state_->refuse_type(*node, R"(a table such as { name = "text" })");
  state_->collect_texts(*node, "", entries);
  return entries;
}

std::string Section::required_text(std::string_view key) {
  auto value = text(key);
  if (!value) fail_missing(key);
  return std::move(*value);
}

std::optional<Section> Section::section(std::string_view key) {
  ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  return state_->open(*node, fmt::format("[{}]", node->path));
}

std::vector<Section> Section::sections(std::string_view key) {
  ConfigNode* node = state_->ask(key);
  if (node == nullptr) return {};
  const std::string header = fmt::format("[[{}]]", node->path);
  if (node->kind != Kind::kArray) return {state_->open(*node, header)};
  std::vector<Section> list;
  list.reserve(node->children.size());
  for (ConfigNode& element : node->children) list.push_back(state_->open(element, header));
  return list;
}

std::vector<std::pair<std::string, Section>> Section::named_sections(std::string_view key) {
  std::vector<std::pair<std::string, Section>> list;
  ConfigNode* node = state_->ask(key);
  if (node == nullptr) return list;
  const std::string header = fmt::format("[{}.NAME]", node->path);
  const Section group = state_->open(*node, header);
  for (ConfigNode& child : node->children) {
    if (child.kind != Kind::kTable && child.kind != Kind::kArray) {
      state_->origin(child).fail(fmt::format("a {} needs a name; put its keys under {}", key, header));
    }
    list.emplace_back(child.key, state_->open(*group.state_->ask(child.key), header));
  }
  return list;
}

std::string Section::resolve_path(const std::string& path) const {
  // Not lexically_normal(): behind a symbolic link, .. is not what it seems.
  std::filesystem::path resolved;
  for (const auto& part : state_->document->directory / path) {
    if (!part.empty() && part != ".") resolved /= part;
  }
  return resolved.string();
}

std::string Section::digest() const {
  std::string canonical;
  ConfigNode unnamed = *state_->table;
  unnamed.key.clear();
  append_canonical(canonical, unnamed);
  return hex_of(sha256_of(canonical));
}

}  // namespace rowtap
