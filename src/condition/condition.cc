#include "condition/condition.h"

#include <algorithm>

#include "change/column_lookup.h"
#include "condition/condition_node.h"

namespace rowtap {
namespace {

using Kind = ConditionNode::Kind;

enum class Truth : std::uint8_t { kFalse, kNull, kTrue };

Truth truth_of(bool fact) noexcept { return fact ? Truth::kTrue : Truth::kFalse; }

bool is_null(const Operand& operand, Row row) noexcept {
  return operand.kind == Operand::Kind::kColumn ? row[operand.column].is_null() : operand.kind == Operand::Kind::kNull;
}

Truth evaluate_comparison(const ConditionNode& node, Row row) {
  const bool left_is_null = is_null(node.left, row);
  const bool right_is_null = is_null(node.right, row);
  if (left_is_null || right_is_null) {
    return node.kind == Kind::kNullSafeEqual ? truth_of(left_is_null && right_is_null) : Truth::kNull;
  }
  if (node.kind == Kind::kLike) return truth_of(is_like(node, row));
  const int order = compare_operands(node, row);
  if (order == 0) return truth_of(node.orders.equal);
  return truth_of(order < 0 ? node.orders.less : node.orders.greater);
}

Truth evaluate(const ConditionNode& node, Row row) {
  switch (node.kind) {
    case Kind::kAnd:
    case Kind::kOr: {
      const Truth decisive = truth_of(node.kind == Kind::kOr);
      Truth result = truth_of(node.kind == Kind::kAnd);
      for (const ConditionNode& child : node.children) {
        const Truth part = evaluate(child, row);
        if (part == decisive) return part;
        if (part == Truth::kNull) result = part;
      }
      return result;
    }
    case Kind::kNot: {
      const Truth inner = evaluate(node.children.front(), row);
      return inner == Truth::kNull ? inner : truth_of(inner == Truth::kFalse);
    }
    case Kind::kIsTrue:
      return truth_of(evaluate(node.children.front(), row) == Truth::kTrue);
    case Kind::kIsNull:
      return truth_of(is_null(node.left, row));
    default:
      return evaluate_comparison(node, row);
  }
}

void bind_node(ConditionNode& node, const Table& table, std::vector<std::size_t>& columns) {
  for (ConditionNode& child : node.children) bind_node(child, table, columns);
  for (Operand* operand : {&node.left, &node.right}) {
    if (operand->kind != Operand::Kind::kColumn) continue;
    const auto index = column_index(table, operand->text);
    if (!index) {
      refuse_condition(operand->place, lack_of_column(table, operand->text) + "; text goes in 'single quotes'");
    }
    operand->column = *index;
    if (std::ranges::find(columns, *index) == columns.end()) columns.push_back(*index);
  }
  if (node.left.kind != Operand::Kind::kNull && node.right.kind != Operand::Kind::kNull) fit_comparison(node, table);
}

}  // namespace

bool RowTest::holds(Row row) const { return evaluate(*root_, row) == Truth::kTrue; }

Condition::Condition(std::string_view text) : root_(std::make_shared<ConditionNode>(parse_condition(text))) {}

RowTest Condition::bind(const Table& table) const {
  RowTest test;
  auto root = std::make_shared<ConditionNode>(*root_);
  bind_node(*root, table, test.columns_);
  test.root_ = std::move(root);
  return test;
}

}  // namespace rowtap
