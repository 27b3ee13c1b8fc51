// Answers questions about character sets, one to a line, for test_charsets.py:
//
//   set NAME | collation NAME | id NUMBER    chooses a set; prints its name and longest character, or `none`
//   convert HEX                              prints the UTF-8 in hex, the first character's length, 1 if well-formed
//   lower HEX | key HEX                      print lower_name() and general_ci_key() in hex

#include <iostream>
#include <string>
#include <string_view>

#include "charset/charset.h"
#include "charset/name_case.h"
#include "support/hex.h"

int main(int argc, char** argv) {
  using namespace rowtap;
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  const Flavor flavor = argc > 1 && std::string_view(argv[1]) == "mariadb" ? Flavor::kMariaDb : Flavor::kMySql;
  const Charset* charset = nullptr;
  for (std::string question, subject; std::cin >> question >> subject;) {
    if (question == "convert" && charset != nullptr) {
      const std::string text = from_hex(subject);
      std::string utf8(Charset::utf8_room(text.size()), '\0');
      const auto [end, well_formed] = charset->write_utf8(utf8.data(), text);
      std::cout << to_hex({utf8.data(), end}) << ' ' << charset->char_bytes(text) << ' ' << well_formed << '\n';
    } else if (question == "lower" || question == "key") {
      std::cout << to_hex((question == "lower" ? lower_name : general_ci_key)(from_hex(subject))) << '\n';
    } else {
      charset = question == "set"         ? Charset::named(subject, flavor)
                : question == "collation" ? Charset::of_collation(subject, flavor)
                                          : Charset::of_collation(std::stoul(subject), flavor);
      if (charset == nullptr) {
        std::cout << "none\n";
      } else {
        std::cout << charset->name() << ' ' << charset->max_char_bytes() << '\n';
      }
    }
  }
}
