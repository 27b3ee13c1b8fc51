#include "format/canal/event_type.h"

#include <algorithm>
#include <string>

#include "base/words.h"
#include "schema/lexer.h"

namespace rowtap::canal {
namespace {

// A statement's tokens, with keywords in lower case and all else but symbols as empty text.
class Words {
 public:
  explicit Words(std::string_view sql) : lexer_(sql, context_) { advance(); }

  void advance() {
    const Token token = lexer_.next();
    word_ = token.kind == Token::Kind::kWord || token.kind == Token::Kind::kSymbol ? option_spelling(token.text) : "";
  }
  // Passes the word if it is one of these.
  bool take(std::initializer_list<std::string_view> words) {
    if (std::ranges::count(words, word_) == 0) return false;
    advance();
    return true;
  }
  void pass(std::initializer_list<std::string_view> words) {
    while (take(words)) {
    }
  }

 private:
  // Any version that runs all versioned comments will do.
  StatementContext context_{.server = ServerVersion::parse("9.9.99")};
  Lexer lexer_;
  std::string word_;
};

// Canal goes by the first clause.
EventType type_of_alter(Words& words) {
  words.pass({"if", "exists"});
  words.advance();
  if (words.take({"."})) words.advance();
  if (words.take({"drop"}))
    return words.take({"index", "key", "constraint"}) ? EventType::kDropIndex : EventType::kAlter;
  if (!words.take({"add"})) return EventType::kAlter;
  const auto takes_key = [&] { return words.take({"index", "key", "unique", "primary", "fulltext", "spatial"}); };
  if (!words.take({"constraint"})) return takes_key() ? EventType::kCreateIndex : EventType::kAlter;
  if (takes_key()) return EventType::kCreateIndex;
  if (words.take({"foreign"})) return EventType::kAlter;
  words.advance();
  return takes_key() ? EventType::kCreateIndex : EventType::kAlter;
}

EventType type_of_ddl(const Change& change) {
  if (change.table_name.empty()) return EventType::kQuery;
  if (!change.new_table_name.empty()) return EventType::kRename;
  Words words(change.sql);
  if (words.take({"create"})) {
    words.pass({"or", "replace", "online", "offline", "unique", "fulltext", "spatial"});
    if (words.take({"index"})) return EventType::kCreateIndex;
    return words.take({"table"}) ? EventType::kCreate : EventType::kQuery;
  }
  if (words.take({"drop"})) {
    if (words.take({"index"})) return EventType::kDropIndex;
    return words.take({"table", "tables"}) ? EventType::kErase : EventType::kQuery;
  }
  words.pass({"alter", "online", "ignore"});
  return words.take({"table"}) ? type_of_alter(words) : EventType::kQuery;
}

}  // namespace

EventType event_type_of(const Change& change) {
  switch (change.operation) {
    case Operation::kInsert:
    case Operation::kRead:
      return EventType::kInsert;
    case Operation::kUpdate:
      return EventType::kUpdate;
    case Operation::kDelete:
      return EventType::kDelete;
    case Operation::kTruncate:
      return EventType::kTruncate;
    case Operation::kDdl:
      return type_of_ddl(change);
    case Operation::kStatement:
      break;
  }
  return EventType::kQuery;
}

}  // namespace rowtap::canal
