#include "schema/secrets.h"

#include <vector>

#include "schema/ascii.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

using Kind = Token::Kind;

struct Span {
  std::size_t begin;
  std::size_t end;
};

bool is_literal(const Token& token) { return token.kind == Kind::kString || token.kind == Kind::kBytes; }

// Spider's form: user "u", password "x"
bool has_quoted_password(std::string_view text) {
  constexpr std::string_view kWord = "password";
  for (std::size_t at = text.find(kWord); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
    const std::size_t next = text.find_first_not_of(" \t\r\n=", at + kWord.size());
    if (next != std::string_view::npos && (text[next] == '"' || text[next] == '\'')) return true;
  }
  return false;
}

// scheme://user:password@host
bool has_url_password(std::string_view text) {
  const std::size_t scheme_end = text.find("://");
  return scheme_end != std::string_view::npos &&
         text.find('@', text.find(':', scheme_end + 1)) != std::string_view::npos;
}

class SecretFinder {
 public:
  SecretFinder(std::string_view sql, const StatementContext& context) : in_(sql, context) {}

  std::vector<Span> in_table_options() {
    std::size_t depth = 0;
    bool in_column_clause = false;
    bool in_partitions = false;
    while (!in_.is_exhausted()) {
      if (depth == 0 && in_.at("ADD|MODIFY|CHANGE")) in_column_clause = true;
      if (depth == 0 && in_.at(",")) in_column_clause = false;
      in_partitions |= in_.at("( PARTITION") && !in_.at("BY", 2);
      if (in_.at("(")) ++depth;
      if (in_.at(")") && depth > 0) --depth;
      const bool among_options = in_partitions || (depth == 0 && !in_column_clause);
      if (!among_options || !take_login_option()) in_.take();
    }
    return std::move(spans_);
  }

  std::vector<Span> in_body() {
    walk_body([&] {
      // The text of a statement to prepare.
      const Token& token = in_.peek();
      if (token.kind != Kind::kString || !SecretFinder(token.text, in_.context()).has_any()) return false;
      take_secret();
      return true;
    });
    return std::move(spans_);
  }

 private:
  bool has_any() {
    walk_body([] { return false; });
    return !spans_.empty();
  }

  template <typename TakeOther>
  void walk_body(const TakeOther& take_other) {
    bool on_account = false;
    while (!in_.is_exhausted()) {
      on_account = in_.at("IDENTIFIED|SET PASSWORD FOR|SET PASSWORD =|SET PASSWORD TO") || (on_account && !in_.at(";"));
      if ((on_account && in_.accept("BY|AS|USING|REPLACE|=")) || in_.accept("PASSWORD (|OLD_PASSWORD (")) {
        take_secret();
      } else if (!take_login_option() && !take_other()) {
        in_.take();
      }
    }
  }

  bool take_login_option() {
    const std::size_t distance = in_.at("=", 1) ? 2 : 1;
    if (!in_.at("PASSWORD|REMOTE_PASSWORD|MASTER_PASSWORD|SOURCE_PASSWORD") && !holds_login(in_.peek(distance))) {
      return false;
    }
    in_.take();
    in_.accept("=");
    take_secret();
    return true;
  }

  // Whether `value`, given to the option that is next, has a password among other things.
  bool holds_login(const Token& value) {
    if (value.kind != Kind::kString || !in_.at("COMMENT|CONNECTION|OPTION_LIST|HTTP")) return false;
    const std::string text = to_lower(value.text);
    if (in_.at("COMMENT|HTTP")) return has_quoted_password(text) || has_url_password(text);
    const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
    return has_url_password(text) || has("password") || has("pwd");
  }

  // Takes the literal that is next, if one is, with those that the server joins to it.
  void take_secret() {
    const bool is_introducer = in_.peek().kind == Kind::kWord && (in_.peek().text.starts_with('_') || in_.at("N"));
    if (is_introducer && is_literal(in_.peek(1))) in_.take();
    Span span{in_.peek().begin, 0};
    bool is_empty = true;
    while (is_literal(in_.peek())) {
      is_empty &= in_.peek().text.empty();
      span.end = in_.take().end;
    }
    if (!is_empty) spans_.push_back(span);
  }

  TokenCursor in_;
  std::vector<Span> spans_;
};

}  // namespace

std::string mask_secrets(std::string_view sql, SecretPlaces places, const StatementContext& context) {
  if (places == SecretPlaces::kNone) return std::string(sql);
  SecretFinder finder(sql, context);
  std::string masked;
  std::size_t copied = 0;
  for (const Span& span : places == SecretPlaces::kBody ? finder.in_body() : finder.in_table_options()) {
    masked.append(sql.substr(copied, span.begin - copied)).append("'<secret>'");
    copied = span.end;
  }
  return masked.append(sql.substr(copied));
}

}  // namespace rowtap
