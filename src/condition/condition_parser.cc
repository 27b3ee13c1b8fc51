#include <algorithm>
#include <array>
#include <optional>

#include "base/fail.h"
#include "condition/condition_node.h"
#include "schema/ascii.h"
#include "schema/lexer.h"

namespace rowtap {
namespace {

using Node = ConditionNode;

constexpr std::size_t kMostDepth = 100;
constexpr Node::Orders kEqual{.equal = true};
constexpr Node::Orders kUnequal{.less = true, .greater = true};
constexpr Node::Orders kAtMost{.less = true, .equal = true};
constexpr Node::Orders kAtLeast{.equal = true, .greater = true};

struct Comparison {
  std::string_view symbols;
  Node::Orders orders;
};
// Each comes before those that it begins with.
constexpr std::array<Comparison, 7> kComparisons{{{"<=", kAtMost},
                                                  {">=", kAtLeast},
                                                  {"<>", kUnequal},
                                                  {"!=", kUnequal},
                                                  {"<", {.less = true}},
                                                  {">", {.greater = true}},
                                                  {"=", kEqual}}};
constexpr std::array<std::string_view, 9> kReservedWords{"and",     "or", "not",   "in", "like",
                                                         "between", "is", "where", "xor"};

Node wrapped(Node::Kind kind, Node inner) {
  Node node{.kind = kind};
  node.children.push_back(std::move(inner));
  return node;
}

Node negated_if(bool negated, Node node) {
  return negated ? wrapped(Node::Kind::kNot, std::move(node)) : std::move(node);
}

Node comparison(const Operand& left, Node::Orders orders, Operand right) {
  return {.kind = Node::Kind::kCompare, .left = left, .right = std::move(right), .orders = orders};
}

Node is_not_zero(const Operand& operand) {
  return comparison(operand, kUnequal, {.kind = Operand::Kind::kNumber, .text = "0", .place = operand.place});
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), lexer_(text, context_) { advance(); }

  Node whole() {
    Node node = disjunction();
    if (token_.kind != Token::Kind::kEnd) refuse("a comparison, AND, OR or the end is expected");
    return node;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    if (token_.kind == Token::Kind::kEnd) fail(ErrorKind::kUsage, "at the end of the condition: {}", problem);
    refuse_condition(place(), problem);
  }

  [[nodiscard]] std::size_t place() const noexcept { return token_.begin + 1; }

  void advance() {
    const std::size_t end = token_.end;
    token_ = lexer_.next();
    if (token_.kind == Token::Kind::kUnclosed) {
      refuse_condition(text_.find_first_not_of(" \t\r\n", end) + 1, "a quote or a comment is not closed");
    }
  }

  [[nodiscard]] bool at_word(std::string_view word) const {
    return token_.kind == Token::Kind::kWord && equal_ignoring_case(token_.text, word);
  }

  bool take_word(std::string_view word) {
    if (!at_word(word)) return false;
    advance();
    return true;
  }

  bool take_symbols(std::string_view symbols) {
    if (token_.kind != Token::Kind::kSymbol || !text_.substr(token_.begin).starts_with(symbols)) return false;
    for (std::size_t i = 0; i < symbols.size(); ++i) advance();
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take_symbols(symbol)) refuse(fmt::format("{} is expected", symbol));
  }

  Node joined(Node::Kind kind, std::string_view word, Node (Parser::*part)()) {
    Node first = (this->*part)();
    if (!at_word(word)) return first;
    Node node = wrapped(kind, std::move(first));
    while (take_word(word)) node.children.push_back((this->*part)());
    return node;
  }

  Node disjunction() { return joined(Node::Kind::kOr, "or", &Parser::conjunction); }
  Node conjunction() { return joined(Node::Kind::kAnd, "and", &Parser::negation); }

  Node negation() {
    if (++depth_ > kMostDepth) refuse("it is nested too deeply");
    Node node = take_word("not") ? wrapped(Node::Kind::kNot, negation()) : predicate();
    --depth_;
    return node;
  }

  Node predicate() {
    if (take_symbols("(")) {
      Node node = disjunction();
      expect(")");
      return take_word("is") ? truth_test(std::move(node), {}) : node;
    }
    const Operand left = operand();
    if (left.kind == Operand::Kind::kText && at_word("is")) refuse("a column's name goes bare or in `backticks`");
    if (take_word("is")) return truth_test(is_not_zero(left), left);
    if (take_symbols("<=>"))
      return {.kind = Node::Kind::kNullSafeEqual, .left = left, .right = operand(), .orders = kEqual};
    for (const auto& [symbols, orders] : kComparisons) {
      if (take_symbols(symbols)) return comparison(left, orders, known_operand());
    }
    const bool negated = take_word("not");
    if (take_word("in")) return negated_if(negated, one_of(left));
    if (take_word("between")) return negated_if(negated, range(left));
    if (take_word("like")) return negated_if(negated, pattern(left));
    if (negated) refuse("IN, BETWEEN or LIKE is expected");
    if (token_.kind == Token::Kind::kSymbol && token_.text != ")")
      refuse("a comparison is expected; there is no arithmetic");
    return is_not_zero(left);
  }

  // What follows IS. `subject` is there unless `truth` stood in parentheses.
  Node truth_test(Node truth, const std::optional<Operand>& subject) {
    const bool negated = take_word("not");
    if (subject && take_word("null")) return negated_if(negated, {.kind = Node::Kind::kIsNull, .left = *subject});
    const bool is_false = take_word("false");
    if (!is_false && !take_word("true"))
      refuse(subject ? "NULL, TRUE or FALSE is expected" : "TRUE or FALSE is expected");
    return negated_if(negated, wrapped(Node::Kind::kIsTrue, negated_if(is_false, std::move(truth))));
  }

  Node one_of(const Operand& left) {
    Node node{.kind = Node::Kind::kOr};
    expect("(");
    do {
      node.children.push_back(comparison(left, kEqual, operand()));
    } while (take_symbols(","));
    expect(")");
    return node;
  }

  Node range(const Operand& left) {
    Node node = wrapped(Node::Kind::kAnd, comparison(left, kAtLeast, operand()));
    if (!take_word("and")) refuse("AND is expected");
    node.children.push_back(comparison(left, kAtMost, operand()));
    return node;
  }

  Node pattern(const Operand& left) {
    if (token_.kind != Token::Kind::kString) refuse("a pattern in quotes is expected");
    Node node{.kind = Node::Kind::kLike, .left = left, .right = operand()};
    if (take_word("escape")) {
      if (token_.kind != Token::Kind::kString || token_.text.size() != 1 || token_.text == "%" || token_.text == "_") {
        refuse("one ASCII character in quotes, other than % and _, is expected");
      }
      node.escape = operand().text.front();
    }
    return node;
  }

  // SQL takes `= NULL`, and then finds no row; that is never what was meant.
  Operand known_operand() {
    if (at_word("null")) refuse("a comparison with NULL is never true; write IS NULL or IS NOT NULL");
    return operand();
  }

  Operand operand() {
    Operand result{.place = place()};
    const bool negative = take_symbols("-");
    if ((negative || take_symbols("+")) && token_.kind != Token::Kind::kNumber) refuse("a number is expected");
    result.text = (negative ? "-" : "") + token_.text;
    if (token_.kind == Token::Kind::kNumber) {
      result.kind = Operand::Kind::kNumber;
    } else if (token_.kind == Token::Kind::kString) {
      result.kind = Operand::Kind::kText;
    } else if (token_.kind == Token::Kind::kBytes) {
      result.kind = Operand::Kind::kBytes;
    } else if (at_word("true") || at_word("false")) {
      result.kind = Operand::Kind::kNumber;
      result.text = at_word("true") ? "1" : "0";
    } else if (!at_word("null")) {
      const bool is_word = token_.kind == Token::Kind::kWord &&
                           std::ranges::none_of(kReservedWords, [this](auto word) { return at_word(word); });
      if (!is_word && token_.kind != Token::Kind::kName) refuse("a column or a value is expected");
      result.kind = Operand::Kind::kColumn;
    }
    advance();
    if (result.kind == Operand::Kind::kColumn && token_.kind == Token::Kind::kSymbol) {
      if (token_.text == "(") refuse_condition(result.place, "there are no functions");
      if (token_.text == ".") refuse_condition(result.place, "name the column alone, without its table");
    }
    return result;
  }

  std::string_view text_;
  StatementContext context_;
  Lexer lexer_;
  Token token_;
  std::size_t depth_ = 0;
};

}  // namespace

void refuse_condition(std::size_t place, std::string_view problem) {
  fail(ErrorKind::kUsage, "at character {} of the condition: {}", place, problem);
}

ConditionNode parse_condition(std::string_view text) { return Parser(text).whole(); }

}  // namespace rowtap
