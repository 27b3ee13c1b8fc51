#include "schema/label_builder.h"

#include <algorithm>

#include "base/utf8.h"
#include "charset/charset.h"
#include "schema/repertoire.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

bool is_binary(const Charset* charset) { return charset != nullptr && charset->is_binary(); }

bool is_utf8mb3(const Charset* charset) { return charset != nullptr && charset->name() == "utf8mb3"; }

bool is_wide(const Charset& charset) {
  return charset.name() == "ucs2" || charset.name().starts_with("utf16") || charset.name() == "utf32";
}

bool starts_four_bytes(char c) { return static_cast<unsigned char>(c) >= 0xf0; }

bool has_four_byte_character(std::string_view text) { return std::ranges::any_of(text, starts_four_bytes); }

// To utf8mb3, a character of four bytes is four ill-formed ones.
std::string as_read_from_utf8mb3(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (starts_four_bytes(text[at])) text.replace(at, 4, "????");
  }
  return text;
}

bool connection_converts(const StatementContext& context) {
  const Charset* client = context.client_charset;
  const Charset* connection = context.connection_charset;
  return client != nullptr && connection != nullptr && !connection->is_binary() && client->name() != connection->name();
}

StoredLabel from_bytes(const std::string& bytes, const Charset* charset) {
  StoredLabel label{client_text_to_utf8(bytes, charset)};
  if (charset == nullptr) {
    label.doubtful = !is_ascii(bytes);
  } else if (charset->is_binary()) {
    label.doubtful = !is_utf8(bytes);
  } else {
    const bool is_damaged = std::ranges::count(label.text, '?') > std::ranges::count(bytes, '?');
    label.doubtful =
        !charset->keeps_ascii() || is_damaged || (is_utf8mb3(charset) && has_four_byte_character(label.text));
  }
  return label;
}

StoredLabel from_text(const Literal& literal, const TypeSpec& type, const Charset* charset,
                      const StatementContext& context) {
  const bool converts = connection_converts(context);
  if (is_binary(charset) && !converts) return from_bytes(literal.bytes, charset);

  StoredLabel label{literal.text};
  if (is_utf8mb3(context.client_charset) && has_four_byte_character(label.text)) {
    label.text = as_read_from_utf8mb3(std::move(label.text));
    // Where nothing converts them the bytes stay, and each reader sees something else.
    label.doubtful = !converts && (charset == nullptr || is_utf8mb3(charset));
  }
  if (converts) label.text = as_stored_in(*context.connection_charset, label.text);
  if (charset == nullptr) return label;
  if (charset->is_binary()) {
    const auto bytes =
        is_wide(*context.connection_charset) ? std::nullopt : encode(label.text, *context.connection_charset);
    return bytes ? from_bytes(*bytes, charset) : StoredLabel{label.text, true};
  }
  label.doubtful |= is_utf8mb3(charset) && !type.spells_utf8mb3 && utf8_may_be_utf8mb4(context.server) &&
                    has_four_byte_character(label.text);
  label.text = as_stored_in(*charset, label.text);
  return label;
}

}  // namespace

StoredLabel build_label(const Literal& literal, const TypeSpec& type, const Charset* charset,
                        const StatementContext& context) {
  const bool is_bytes = literal.kind == Literal::Kind::kBytes || is_binary(context.connection_charset);
  StoredLabel label = is_bytes ? from_bytes(literal.bytes, charset) : from_text(literal, type, charset, context);
  // From a binary client, a string that the connection converts looks like a hexadecimal literal that it doesn't.
  label.doubtful |= is_binary(context.client_charset) && connection_converts(context) && !is_ascii(literal.bytes);
  label.doubtful |= literal.has_doubtful_escapes;
  if (!is_binary(charset)) label.text.erase(label.text.find_last_not_of(' ') + 1);

  // Before 8.0, MySQL keeps labels as C strings, but for those in wide character sets.
  const std::size_t nul = label.text.find('\0');
  const bool cuts = !context.server.is_mariadb() && !context.server.is_mysql_from(80000);
  if (cuts && nul != std::string::npos && (charset == nullptr || !is_wide(*charset))) {
    label.text.erase(nul);
    label.doubtful |= charset == nullptr;
  }
  return label;
}

}  // namespace rowtap
