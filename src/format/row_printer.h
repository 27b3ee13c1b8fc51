#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include "base/short_text.h"
#include "change/value_text.h"
#include "format/json_values.h"
#include "format/snippet.h"
#include "rowtap/change.h"

namespace rowtap {

// `,"name":` for each column of a table.
struct MemberNames {
  explicit MemberNames(const Table& table) {
    std::vector<std::size_t> ends;
    all.assign([&](Buffer& out) {
      for (const Column& column : table.columns) {
        append_json_field(out, ",", column.name);
        out.push_back(':');
        ends.push_back(out.size());
      }
    });
    names.reserve(ends.size());
    for (std::size_t start = 0; const std::size_t end : ends) {
      names.push_back(all.text().substr(start, end - start));
      start = end;
    }
    row_room += all.room() + names.size() * (kScalarTextRoom + 2);
  }

  Snippet all;
  // For write_snippet().
  std::vector<std::string_view> names;
  // Enough for the names and scalars of one image, and what stands around it.
  std::size_t row_room = kScalarTextRoom;
};

// A buffer, and rows printed into it as JSON objects without their absent columns.
//
// `write_value(next, value, column)` writes at `next` and returns the end. It has room for a scalar in quotes, and
// goes through spill() for anything longer.
class RowPrinter {
 public:
  // What a buffer keeps after a large row.
  static constexpr std::size_t kKeptBytes = std::size_t{4} << 20;

  Buffer& out() noexcept { return out_; }

  void clear() {
    out_.clear();
    out_.shrink_to(kKeptBytes);
  }

  // Lets `append` add to out() at `next`, and returns the new end with room for the rest of the row.
  template <typename Append>
  [[gnu::always_inline]] char* spill(char* next, const MemberNames& members, const Append& append) {
    out_.commit(next);
    append();
    return out_.reserve(members.row_room);
  }

  // Gives `next`, which lies in the buffer's room, or where it has moved, with room for `count` bytes behind it.
  [[gnu::always_inline]] char* with_room(char* next, std::size_t count) {
    if (count <= out_.capacity() - offset_of(next)) [[likely]] {
      return next;
    }
    out_.commit(next);
    return out_.reserve(count);
  }

  // A string as a value of a row.
  [[gnu::always_inline]] char* write_string(char* next, std::string_view text, const MemberNames& members) {
    constexpr std::size_t kScalarBytes = kScalarTextRoom - 8;
    *next = '"';
    if (text.size() <= kScalarBytes && copy_if_plain(next + 1, text))
      return write_literal(next + 1 + text.size(), "\"");
    if (text.size() > kJsonPieceBytes) [[unlikely]] {
      return spill(next, members, [&] { append_long_json_string(out_, text); });
    }
    next = with_room(next + 1, json_escaped_room(text.size()) + members.row_room);
    return write_literal(write_json_escaped(next, text), "\"");
  }

  // `next` lies in the buffer's room, with the row_room behind it.
  template <typename WriteValue>
  void append_row(char* next, Row row, const MemberNames& members, WriteValue write_value) {
    const std::size_t start = offset_of(next);
    const std::string_view* name = members.names.data();
    std::size_t column = 0;
    for (const Value& value : row) {
      if (!value.is_absent()) next = write_value(write_snippet(next, *name), value, column);
      ++name;
      ++column;
    }
    close_row(start, next);
  }

  // `{…},"after":{…}`. Runs of unchanged columns are copied from the text of the image before.
  template <typename WriteValue>
  void append_update(char* next, const Change& change, const MemberNames& members, WriteValue write_value) {
    const std::size_t count = change.before.size();
    if (column_starts_.size() <= count) column_starts_.resize(count + 1);
    std::size_t* const starts = column_starts_.data();
    const Value* const before = change.before.data();
    const Value* const after = change.after.data();
    const std::string_view* const names = members.names.data();

    for (std::size_t i = 0; i < count; ++i) {
      starts[i] = offset_of(next);
      if (!before[i].is_absent()) next = write_value(write_snippet(next, names[i]), before[i], i);
    }
    starts[count] = offset_of(next);
    close_row(starts[0], next);

    next = write_literal(out_.reserve(members.row_room), R"(,"after":)");
    const std::size_t start = offset_of(next);
    for (std::size_t i = 0; i < count;) {
      const std::size_t first = i;
      while (i < count && after[i].is_copy_of(before[i])) ++i;
      if (const std::size_t size = starts[i] - starts[first]; size > 0) {
        next = with_room(next, size + members.row_room);
        std::memcpy(next, out_.data() + starts[first], size);
        *next = ',';
        next += size;
      }
      if (i == count) break;
      if (!after[i].is_absent()) next = write_value(write_snippet(next, names[i]), after[i], i);
      ++i;
    }
    close_row(start, next);
  }

  // The primary key's values in key order, each behind its name and a comma.
  template <typename WriteValue>
  void append_key_members(const Table& table, Row row, const MemberNames& members, WriteValue write_value) {
    char* next = out_.reserve(members.row_room);
    for (const std::size_t column : table.primary_key) {
      if (!row[column].is_absent()) next = write_value(write_snippet(next, members.names[column]), row[column], column);
    }
    out_.commit(next);
  }

  // The same as an object.
  template <typename WriteValue>
  void append_key_object(const Table& table, Row row, const MemberNames& members, WriteValue write_value) {
    const std::size_t start = out_.size();
    append_key_members(table, row, members, write_value);
    close_row(start, out_.reserve(2));
  }

 private:
  std::size_t offset_of(const char* next) noexcept { return static_cast<std::size_t>(next - out_.data()); }

  // Every name comes with a comma; the first one's becomes the brace.
  void close_row(std::size_t start, char* next) noexcept {
    if (offset_of(next) == start) ++next;
    out_.data()[start] = '{';
    out_.commit(write_literal(next, "}"));
  }

  Buffer out_;
  std::vector<std::size_t> column_starts_;
};

}  // namespace rowtap
