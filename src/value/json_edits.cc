// Partial updates: with binlog_row_value_options=PARTIAL_JSON a server logs edits in place of the new document.

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "value/json_binary.h"
#include "value/json_path.h"
#include "value/json_printer.h"
#include "value/json_value.h"

namespace rowtap {
namespace {

enum class Operation : std::uint8_t { kReplace = 0, kInsert = 1, kRemove = 2 };

// A value stays binary until a path leads into it; then it is opened, and `members` stands for it.
struct Node {
  std::string_view key;
  JsonValue value;
  std::optional<std::vector<Node*>> members;
};

// The members of an opened node, as JsonPrinter wants them.
struct OpenedMembers {
  const std::vector<Node*>& nodes;

  [[nodiscard]] std::size_t count() const noexcept { return nodes.size(); }
  [[nodiscard]] std::string_view key(std::size_t index) const noexcept { return nodes[index]->key; }
  [[nodiscard]] const Node& value(std::size_t index) const noexcept { return *nodes[index]; }
};

void print_node(JsonPrinter& printer, const Node& node) {
  if (!node.members) return printer.print(node.value);
  printer.print_container(node.value.is_object(), OpenedMembers{*node.members},
                          [&printer](const Node& member) { print_node(printer, member); });
}

// Zero for the types whose size varies.
std::size_t fixed_size(JsonType type) noexcept {
  if (type < JsonType::kLiteral || type > JsonType::kDouble) return 0;
  return type == JsonType::kLiteral ? 1 : type <= JsonType::kUint16 ? 2 : type <= JsonType::kUint32 ? 4 : 8;
}

// The value's bytes without what follows them.
Bytes own_bytes(const JsonValue& value) {
  ByteReader reader(value.bytes);
  if (value.is_container()) {
    const std::size_t width = value.type == JsonType::kSmallObject || value.type == JsonType::kSmallArray ? 2 : 4;
    reader.skip(width);
    return ByteReader(value.bytes).take(reader.uint_le(width));
  }
  if (const std::size_t size = fixed_size(value.type); size != 0) return reader.take(size);
  if (value.type == JsonType::kOpaque) reader.skip(1);
  read_json_counted(reader);
  return value.bytes.first(value.bytes.size() - reader.remaining());
}

JsonType stored_type(const Node& node) noexcept {
  if (!node.members) return node.value.type;
  return node.value.is_object() ? JsonType::kLargeObject : JsonType::kLargeArray;
}

// An opened node becomes a container of the large form; see JsonContainer.
void store_node(Buffer& out, const Node& node, JsonBudget& budget, unsigned depth) {
  if (!node.members) {
    const Bytes bytes = own_bytes(node.value);
    budget.spend(bytes.size());
    return out.append(bytes);
  }
  if (depth >= kMaxJsonDepth) fail(ErrorKind::kCorrupt, "a partial JSON update is nested too deeply");
  const std::vector<Node*>& members = *node.members;
  const std::size_t start = out.size();
  const std::size_t entry_bytes = 8 + members.size() * (node.value.is_object() ? 11 : 5);
  out.commit(std::fill_n(out.reserve(entry_bytes), entry_bytes, '\0'));
  const auto put = [&out](std::size_t at, std::size_t number, std::size_t width) {
    std::memcpy(out.data() + at, &number, width);
  };
  std::size_t entry = start + 8;
  for (std::size_t i = 0; node.value.is_object() && i < members.size(); ++i, entry += 6) {
    put(entry, out.size() - start, 4);
    put(entry + 4, members[i]->key.size(), 2);
    out.append(members[i]->key);
  }
  for (const Node* member : members) {
    const JsonType type = stored_type(*member);
    put(entry, static_cast<std::size_t>(type), 1);
    if (const std::size_t size = fixed_size(type); size != 0 && size <= 4) {
      put(entry + 1, ByteReader(member->value.bytes).uint_le(size), size);
    } else {
      put(entry + 1, out.size() - start, 4);
      store_node(out, *member, budget, depth + 1);
    }
    entry += 5;
  }
  put(start, members.size(), 4);
  put(start + 4, out.size() - start, 4);
}

class EditedDocument {
 public:
  // An edit is its operation, its path and, unless it removes, a document; the last two follow their lengths.
  EditedDocument(Bytes document, Bytes edits)
      : root_{.value = JsonValue::root_of(document)}, budget_(document.size() + edits.size()) {
    for (ByteReader reader(edits); !reader.at_end();) {
      const auto operation = static_cast<Operation>(reader.u8());
      if (operation > Operation::kRemove) fail(ErrorKind::kCorrupt, "a partial JSON update has an unknown operation");
      auto path = parse_json_path(reader.length_encoded_text());
      const Bytes value = operation == Operation::kRemove ? Bytes() : reader.take(reader.length_encoded());
      apply(operation, std::move(path), JsonValue::root_of(value));
    }
  }

  void apply(Operation operation, std::vector<JsonPathLeg> path, JsonValue value) {
    require_fit(!path.empty());
    Node* parent = &root_;
    for (std::size_t i = 0; i + 1 < path.size(); ++i) {
      const Place place = find(*parent, path[i]);
      require_fit(place.taken);
      parent = *place.at;
    }
    const Place place = find(*parent, path.back());
    if (operation == Operation::kInsert) {
      require_fit(!place.taken || !parent->value.is_object());
      const std::string& key = inserted_keys_.emplace_back(std::move(path.back().key));
      parent->members->insert(place.at, add_node(key, value));
      return;
    }
    require_fit(place.taken);
    if (operation == Operation::kReplace) {
      *place.at = add_node((*place.at)->key, value);
    } else {
      parent->members->erase(place.at);
    }
  }

  bool append_text(Buffer& out, ServerVersion server) const {
    JsonPrinter printer(out, budget_, server);
    print_node(printer, root_);
    return printer.well_formed();
  }

  void append_document(Buffer& out) {
    out.push_back(static_cast<char>(stored_type(root_)));
    store_node(out, root_, budget_, 0);
  }

 private:
  // Where a member is, or would be inserted.
  struct Place {
    std::vector<Node*>::iterator at;
    bool taken;
  };

  static void require_fit(bool fits) {
    if (!fits) fail(ErrorKind::kCorrupt, "a partial JSON update does not fit the document in the row's before image");
  }

  Node* add_node(std::string_view key, JsonValue value) { return &nodes_.emplace_back(Node{key, value}); }

  std::vector<Node*>& open(Node& node) {
    if (node.members) return *node.members;
    std::vector<Node*>& members = node.members.emplace();
    with_json_container(node.value, budget_, [&](const auto& stored) {
      members.reserve(stored.count());
      for (std::size_t i = 0; i < stored.count(); ++i) {
        members.push_back(add_node(node.value.is_object() ? stored.key(i) : std::string_view(), stored.value(i)));
      }
    });
    return members;
  }

  Place find(Node& parent, const JsonPathLeg& leg) {
    require_fit(parent.value.is_container() && parent.value.is_object() == (leg.kind == JsonPathLeg::Kind::kKey));
    std::vector<Node*>& members = open(parent);
    if (leg.kind == JsonPathLeg::Kind::kKey) {
      // Keys are in order of length, then of bytes.
      const auto at = std::partition_point(members.begin(), members.end(), [&leg](const Node* member) {
        return member->key.size() != leg.key.size() ? member->key.size() < leg.key.size() : member->key < leg.key;
      });
      return {at, at != members.end() && (*at)->key == leg.key};
    }
    // An insert beyond either end of an array goes to that end.
    const bool from_last = leg.kind == JsonPathLeg::Kind::kIndexFromLast;
    if (leg.index >= members.size()) return {from_last ? members.begin() : members.end(), false};
    return {from_last ? members.end() - 1 - leg.index : members.begin() + leg.index, true};
  }

  Node root_;
  JsonBudget budget_;
  // Deques, because their elements never move.
  std::deque<Node> nodes_;
  std::deque<std::string> inserted_keys_;
};

}  // namespace

bool append_edited_json_text(Buffer& out, Bytes document, Bytes edits, ServerVersion server) {
  return EditedDocument(document, edits).append_text(out, server);
}

void append_edited_json_document(Buffer& out, Bytes document, Bytes edits) {
  EditedDocument(document, edits).append_document(out);
}

}  // namespace rowtap
