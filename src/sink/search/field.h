#pragma once

#include <cstdint>
#include <string>

#include "base/buffer.h"
#include "rowtap/table.h"
#include "rowtap/value.h"
#include "sink/search/rule.h"

namespace rowtap::search {

// A column as a part of documents: its name, its mapping, and how its values are written.
struct Field {
  enum class Form : std::uint8_t {
    kPlain,
    kDocument,  // JSON that is embedded, not quoted.
    kShape,     // Well-known text.
  };

  static Field of(const Column& column, const Rule& rule);

  // Appends `,"name":value`, or nothing. Throws a Refusal for a value that can't take the form.
  void append(Buffer& out, const Value& value) const;

  std::string column;
  std::string name;
  // `,"name":`
  std::string lead;
  std::string type;
  // JSON objects. The second, which is a keyword, is for servers that lack the type; it may be empty.
  std::string mapping;
  std::string fallback;
  bool is_configured = false;
  Form form = Form::kPlain;
  bool nulls_zero_dates = false;
};

}  // namespace rowtap::search
