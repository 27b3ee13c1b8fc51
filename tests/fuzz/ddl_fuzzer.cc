// Statements and dumps: any input leaves a sound catalog, and changes only the tables that its statements name.
// The first byte picks the server and the client's character set, the second the mode; the rest is a script.

#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "charset/charset.h"
#include "schema/script_splitter.h"
#include "schema/sql_mode.h"
#include "support/catalog_checks.h"

namespace rowtap {
namespace {

class TextInput final : public Input {
 public:
  explicit TextInput(std::string_view text) : rest_(text) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t size = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

StatementContext context_for(unsigned server, unsigned mode) {
  constexpr std::array<ServerVersion, 4> kServers{
      {{Flavor::kMySql, 50720}, {Flavor::kMySql, 80402}, {Flavor::kMySql, 90600}, {Flavor::kMariaDb, 101106}}};
  constexpr std::array kCharsets{"utf8mb4", "gbk", "latin1", "sjis"};
  constexpr std::array kModes{sql_mode::kAnsiQuotes, sql_mode::kNoBackslashEscapes, sql_mode::kOracle,
                              sql_mode::kMsSql};
  StatementContext context{
      .server = kServers.at(server % 4), .default_database = "app", .lower_case_table_names = false};
  context.client_charset = Charset::named(kCharsets.at(server / 4 % 4), context.server.flavor);
  for (unsigned bit = 0; bit < kModes.size(); ++bit) context.sql_mode |= (mode >> bit & 1U) * kModes.at(bit);
  context.thread_specific = (mode & 0x10U) != 0;
  return context;
}

void play(std::string_view script, const StatementContext& context) {
  Catalog catalog;
  catalog.apply(parse_statement("CREATE DATABASE app CHARSET latin1", context));
  TextSource source(std::make_unique<TextInput>(script));
  ScriptSplitter splitter(source, context);
  while (const auto piece = splitter.next()) {
    const Catalog before = catalog;
    const Statement statement = parse_statement(piece->text, context);
    catalog.apply(statement);
    if (!is_sound_step(before, statement, catalog)) std::abort();
  }
  // The splitter would never leave a semicolon or a leading comment in a statement.
  if (!is_sound(parse_statement(script, context))) std::abort();
}

}  // namespace
}  // namespace rowtap

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size >= 2)
    rowtap::play({reinterpret_cast<const char*>(data) + 2, size - 2}, rowtap::context_for(data[0], data[1]));
  return 0;
}
