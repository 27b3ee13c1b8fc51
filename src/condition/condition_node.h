#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rowtap/change.h"

namespace rowtap {

// How two values are compared.
enum class Domain : std::uint8_t {
  kNone,      // They can't be.
  kExact,     // As decimal numbers of any length.
  kReal,      // As doubles.
  kCalendar,  // As dates with a time of day.
  kDuration,
  kText,
  kBytes,
};

// A column or a literal.
struct Operand {
  enum class Kind : std::uint8_t { kColumn, kNull, kNumber, kText, kBytes };

  Kind kind = Kind::kNull;
  // The column's name, or the literal without its quotes.
  std::string text;
  // Where it stands in the condition, from 1.
  std::size_t place = 0;

  // These are set when the condition meets a table: a column's index, or a literal in its domain.
  std::size_t column = 0;
  double real = 0;
  std::int64_t ticks = 0;
};

// BETWEEN, IN, IS TRUE and the negated forms are spelt out in these.
struct ConditionNode {
  enum class Kind : std::uint8_t { kAnd, kOr, kNot, kIsTrue, kIsNull, kCompare, kNullSafeEqual, kLike };
  // The orders for which a kCompare is true.
  struct Orders {
    bool less = false;
    bool equal = false;
    bool greater = false;
  };

  Kind kind = Kind::kAnd;
  std::vector<ConditionNode> children;
  Operand left;
  Operand right;
  Orders orders;
  // Of kLike.
  char escape = '\\';
  Domain domain = Domain::kNone;
};

ConditionNode parse_condition(std::string_view text);
[[noreturn]] void refuse_condition(std::size_t place, std::string_view problem);

// Chooses the domain of a comparison whose columns have their indexes, and converts its literals to it.
void fit_comparison(ConditionNode& node, const Table& table);
// A number that grows with the date and time, zero dates included.
std::int64_t calendar_ticks(const DateTime& time) noexcept;
// Below, at or above zero. Neither side is NULL.
int compare_operands(const ConditionNode& node, Row row);
bool is_like(const ConditionNode& node, Row row);

}  // namespace rowtap
