#pragma once

#include <cstddef>
#include <string_view>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/server_version.h"
#include "value/json_binary.h"
#include "value/json_value.h"

namespace rowtap {

// Appends JSON values as a server's SELECT prints them. Throws ErrorKind::kCorrupt.
class JsonPrinter {
 public:
  JsonPrinter(Buffer& out, JsonBudget budget, ServerVersion server) noexcept
      : out_(out), budget_(budget), server_(server) {}

  void print(const JsonValue& value);

  // Prints an array or object whose `members` have count(), key(index) and value(index). `print_value` takes the last.
  template <typename Members, typename PrintValue>
  void print_container(bool is_object, const Members& members, PrintValue print_value) {
    if (++depth_ > kMaxJsonDepth) [[unlikely]] {
      fail(ErrorKind::kCorrupt, "a JSON document is nested more than {} levels deep", kMaxJsonDepth);
    }
    out_.push_back(is_object ? '{' : '[');
    for (std::size_t i = 0; i < members.count(); ++i) {
      if (i != 0) out_.append(", ");
      if (is_object) {
        print_string(members.key(i));
        out_.append(": ");
      }
      print_value(members.value(i));
    }
    out_.push_back(is_object ? '}' : ']');
    --depth_;
  }

  // False once bytes of a string have become '?'.
  [[nodiscard]] bool well_formed() const noexcept { return well_formed_; }

 private:
  void print_stored_container(const JsonValue& value);
  void print_scalar(const JsonValue& value);
  void print_string(std::string_view text);
  void print_opaque(ByteReader reader);

  Buffer& out_;
  JsonBudget budget_;
  ServerVersion server_;
  unsigned depth_ = 0;
  bool well_formed_ = true;
};

}  // namespace rowtap
