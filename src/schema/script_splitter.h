#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schema/statement.h"
#include "schema/text_source.h"

namespace rowtap {

// Cuts a script into statements as the `mysql` client does, in bounded memory. It also takes SHOW CREATE TABLE as that
// client prints it: in a box, as tab-separated lines, or after \G.
class ScriptSplitter {
 public:
  // Both must outlive it. `context` may change between statements.
  ScriptSplitter(TextSource& source, const StatementContext& context) noexcept : source_(source), context_(context) {}

  struct Piece {
    enum class Kind : std::uint8_t {
      kStatement,
      kComment,  // A line between statements that starts with `--`.
      kRows,     // INSERT or REPLACE, whose text is not kept.
      kTooLong,
    };
    Kind kind = Kind::kStatement;
    std::string text;
    std::size_t line = 0;
    // False if the file ended before a delimiter.
    bool delimited = false;
  };
  std::optional<Piece> next();

 private:
  std::string_view peek_line();
  std::string take_line();
  void pass(std::size_t size, Piece& piece);
  void pass_through(std::string_view closer, Piece& piece);
  void pass_quoted(Piece& piece);
  [[nodiscard]] std::size_t char_bytes(std::string_view text) const;
  bool skip_client_line();
  bool take_tabbed_table(Piece& piece);
  void skip_client_prefix();
  bool ends_without_delimiter(const Piece& piece);
  void read_statement(Piece& piece);

  TextSource& source_;
  const StatementContext& context_;
  std::string delimiter_ = ";";
};

}  // namespace rowtap
