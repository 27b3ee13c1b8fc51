#include <algorithm>
#include <array>
#include <charconv>

#include "change/value_text.h"
#include "condition/condition_node.h"

namespace rowtap {
namespace {

using Room = std::array<char, kScalarTextRoom>;

constexpr std::int64_t kMicrosPerDay = std::int64_t{86'400} * 1'000'000;

template <typename Number>
int order_of(Number left, Number right) noexcept {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

// A decimal number without the zeros that say nothing.
struct Digits {
  explicit Digits(std::string_view text) noexcept : sign(text.starts_with('-') ? -1 : 1) {
    text.remove_prefix(std::min(text.find_first_not_of("-+0"), text.size()));
    whole = text.substr(0, text.find('.'));
    fraction = text.substr(std::min(whole.size() + 1, text.size()));
    fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
    if (whole.empty() && fraction.empty()) sign = 0;
  }

  int sign;
  std::string_view whole;
  std::string_view fraction;
};

int compare_digits(const Digits& left, const Digits& right) noexcept {
  if (left.sign != right.sign) return order_of(left.sign, right.sign);
  int order = order_of(left.whole.size(), right.whole.size());
  if (order == 0) order = left.whole.compare(right.whole);
  if (order == 0) order = left.fraction.compare(right.fraction);
  return left.sign * order_of(order, 0);
}

// Also the digits of an integer or a DECIMAL.
std::string_view text_of(const Operand& operand, Row row, Room& room) noexcept {
  if (operand.kind != Operand::Kind::kColumn) return operand.text;
  const Value& value = row[operand.column];
  if (value.kind() == Value::Kind::kSigned) return {room.data(), write_signed(room.data(), value.as_signed())};
  if (value.kind() == Value::Kind::kUnsigned) return {room.data(), write_unsigned(room.data(), value.as_unsigned())};
  return value.as_text();
}

double real_of(const Operand& operand, Row row, Room& room) noexcept {
  if (operand.kind != Operand::Kind::kColumn) return operand.real;
  const Value& value = row[operand.column];
  if (value.kind() == Value::Kind::kFloat) return value.as_float();
  if (value.kind() == Value::Kind::kDouble) return value.as_double();
  const std::string_view digits = text_of(operand, row, room);
  double real = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), real);
  return real;
}

std::int64_t ticks_of(const Operand& operand, Row row) noexcept {
  if (operand.kind != Operand::Kind::kColumn) return operand.ticks;
  const Value& value = row[operand.column];
  if (value.kind() == Value::Kind::kTime) return value.as_time().count();
  if (value.kind() != Value::Kind::kTimestamp) return calendar_ticks(value.as_date_time());
  if (value.as_timestamp() == Timestamp{}) return 0;
  const auto midnight = std::chrono::floor<std::chrono::days>(value.as_timestamp());
  const std::chrono::year_month_day date(midnight);
  return calendar_ticks({static_cast<std::uint16_t>(static_cast<int>(date.year())),
                         static_cast<std::uint8_t>(static_cast<unsigned>(date.month())),
                         static_cast<std::uint8_t>(static_cast<unsigned>(date.day()))}) +
         (value.as_timestamp() - midnight).count();
}

}  // namespace

std::int64_t calendar_ticks(const DateTime& time) noexcept {
  const std::int64_t days = (std::int64_t{time.year} * 13 + time.month) * 32 + time.day;
  const std::int64_t seconds = (std::int64_t{time.hour} * 60 + time.minute) * 60 + time.second;
  return days * kMicrosPerDay + seconds * 1'000'000 + time.microsecond;
}

int compare_operands(const ConditionNode& node, Row row) {
  Room left;
  Room right;
  switch (node.domain) {
    case Domain::kExact:
      return compare_digits(Digits(text_of(node.left, row, left)), Digits(text_of(node.right, row, right)));
    case Domain::kReal:
      return order_of(real_of(node.left, row, left), real_of(node.right, row, right));
    case Domain::kCalendar:
    case Domain::kDuration:
      return order_of(ticks_of(node.left, row), ticks_of(node.right, row));
    default:
      return text_of(node.left, row, left).compare(text_of(node.right, row, right));
  }
}

bool is_like(const ConditionNode& node, Row row) {
  Room room;
  const std::string_view text = text_of(node.left, row, room);
  const std::string_view pattern = node.right.text;
  const auto behind_character = [&](std::size_t at) {
    ++at;
    while (node.domain == Domain::kText && at < text.size() && (text[at] & 0xc0) == 0x80) ++at;
    return at;
  };
  // On a mismatch only the last % needs to take more, so the time is at most the product of the lengths.
  std::size_t retry_pattern = std::string_view::npos;
  std::size_t retry_text = 0;
  std::size_t next = 0;
  for (std::size_t at = 0; at < text.size();) {
    const bool has_more = next < pattern.size();
    const std::size_t literal = next + 1 < pattern.size() && pattern[next] == node.escape ? next + 1 : next;
    if (has_more && pattern[next] == '%') {
      retry_pattern = ++next;
      retry_text = at;
    } else if (has_more && pattern[next] == '_') {
      ++next;
      at = behind_character(at);
    } else if (has_more && pattern[literal] == text[at]) {
      next = literal + 1;
      ++at;
    } else if (retry_pattern != std::string_view::npos) {
      next = retry_pattern;
      at = retry_text = behind_character(retry_text);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', next) == std::string_view::npos;
}

}  // namespace rowtap
