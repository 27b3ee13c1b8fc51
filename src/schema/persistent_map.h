#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace rowtap {

// An ordered map whose copies share their nodes: a copy takes constant time, and a change rebuilds one path. Nodes
// never change, so copies may be used by different threads. It is a treap with the keys' hashes as priorities.
template <typename Value>
class PersistentMap {
 public:
  // The pointer lasts until this map changes.
  [[nodiscard]] const Value* find(std::string_view key) const {
    const Item* const item = find_item(root_.get(), key);
    return item != nullptr ? &item->value : nullptr;
  }

  void set(std::string key, Value value) {
    const std::size_t priority = std::hash<std::string>()(key);
    root_ = insert(root_, std::make_shared<const Item>(Item{std::move(key), std::move(value), priority}));
  }

  void erase(std::string_view key) {
    if (find(key) != nullptr) root_ = remove(root_, key);
  }

  // Calls visit(value) for each key that starts with `prefix`, in order.
  template <typename Visit>
  void for_each(std::string_view prefix, const Visit& visit) const {
    walk(root_, prefix, visit);
  }

  [[nodiscard]] bool is_copy_of(const PersistentMap& other) const noexcept { return root_ == other.root_; }

  // Calls visit(value there, value here) for each key that was set or erased since `earlier`, with null for a value
  // that is missing. What both still share costs nothing.
  template <typename Visit>
  void for_each_difference(const PersistentMap& earlier, const Visit& visit) const {
    compare(earlier.root_, root_, visit);
  }

 private:
  struct Item {
    std::string key;
    Value value;
    std::size_t priority;
  };
  struct Node;
  using Link = std::shared_ptr<const Node>;
  struct Node {
    std::shared_ptr<const Item> item;
    Link left;
    Link right;
  };

  static const Item* find_item(const Node* node, std::string_view key) {
    while (node != nullptr) {
      const int order = key.compare(node->item->key);
      if (order == 0) return node->item.get();
      node = (order < 0 ? node->left : node->right).get();
    }
    return nullptr;
  }

  static Link join(std::shared_ptr<const Item> item, Link left, Link right) {
    return std::make_shared<const Node>(Node{std::move(item), std::move(left), std::move(right)});
  }

  // NOLINTBEGIN(misc-no-recursion): the depth is logarithmic.
  static Link insert(const Link& node, const std::shared_ptr<const Item>& item) {
    if (!node) return join(item, nullptr, nullptr);
    const int order = item->key.compare(node->item->key);
    if (order == 0) return join(item, node->left, node->right);
    Link child = insert(order < 0 ? node->left : node->right, item);
    if (child->item->priority <= node->item->priority) {
      return order < 0 ? join(node->item, child, node->right) : join(node->item, node->left, child);
    }
    return order < 0 ? join(child->item, child->left, join(node->item, child->right, node->right))
                     : join(child->item, join(node->item, node->left, child->left), child->right);
  }

  static Link merge(const Link& left, const Link& right) {
    if (!left || !right) return left ? left : right;
    if (left->item->priority > right->item->priority) return join(left->item, left->left, merge(left->right, right));
    return join(right->item, merge(left, right->left), right->right);
  }

  static Link remove(const Link& node, std::string_view key) {
    const int order = key.compare(node->item->key);
    if (order == 0) return merge(node->left, node->right);
    return order < 0 ? join(node->item, remove(node->left, key), node->right)
                     : join(node->item, node->left, remove(node->right, key));
  }

  template <typename Visit>
  static void walk(const Link& node, std::string_view prefix, const Visit& visit) {
    if (!node) return;
    const int order = node->item->key.compare(0, prefix.size(), prefix);
    if (order >= 0) walk(node->left, prefix, visit);
    if (order == 0) visit(node->item->value);
    if (order <= 0) walk(node->right, prefix, visit);
  }

  // The parts of a tree below and above `key`.
  static std::pair<Link, Link> split(const Link& node, std::string_view key) {
    if (!node) return {};
    const int order = key.compare(node->item->key);
    if (order == 0) return {node->left, node->right};
    auto [below, above] = split(order < 0 ? node->left : node->right, key);
    if (order < 0) return {std::move(below), join(node->item, std::move(above), node->right)};
    return {join(node->item, node->left, std::move(below)), std::move(above)};
  }

  template <typename Visit>
  static void compare(const Link& old, const Link& now, const Visit& visit) {
    if (old == now) return;
    if (!now) return walk(old, {}, [&](const Value& value) { visit(&value, nullptr); });
    const Item* const was = find_item(old.get(), now->item->key);
    if (was != now->item.get()) visit(was != nullptr ? &was->value : nullptr, &now->item->value);
    const auto [below, above] = split(old, now->item->key);
    compare(below, now->left, visit);
    compare(above, now->right, visit);
  }
  // NOLINTEND(misc-no-recursion)

  Link root_;
};

}  // namespace rowtap
