#include "charset/name_case.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/utf8.h"

// The servers fold names by a table from Unicode 3.0, so no library of today gives the same answers. The tables here
// come from LOWER() and WEIGHT_STRING(), which agree on MySQL 5.7 to 9 and MariaDB.

namespace rowtap {
namespace {

// Every `step`th character from `first` to `last` is a capital, as far from its small letter as `first` is from
// `lower`.
struct Capitals {
  char16_t first;
  char16_t last;
  std::uint8_t step;
  char16_t lower;
};

constexpr auto kCapitals = std::to_array<Capitals>({
    {0x00c0, 0x00d6, 1, 0x00e0}, {0x00d8, 0x00de, 1, 0x00f8}, {0x0100, 0x012e, 2, 0x0101}, {0x0130, 0x0130, 1, 0x0069},
    {0x0132, 0x0136, 2, 0x0133}, {0x0139, 0x0147, 2, 0x013a}, {0x014a, 0x0176, 2, 0x014b}, {0x0178, 0x0178, 1, 0x00ff},
    {0x0179, 0x017d, 2, 0x017a}, {0x0181, 0x0181, 1, 0x0253}, {0x0182, 0x0184, 2, 0x0183}, {0x0186, 0x0186, 1, 0x0254},
    {0x0187, 0x0187, 1, 0x0188}, {0x0189, 0x018a, 1, 0x0256}, {0x018b, 0x018b, 1, 0x018c}, {0x018e, 0x018e, 1, 0x01dd},
    {0x018f, 0x018f, 1, 0x0259}, {0x0190, 0x0190, 1, 0x025b}, {0x0191, 0x0191, 1, 0x0192}, {0x0193, 0x0193, 1, 0x0260},
    {0x0194, 0x0194, 1, 0x0263}, {0x0196, 0x0196, 1, 0x0269}, {0x0197, 0x0197, 1, 0x0268}, {0x0198, 0x0198, 1, 0x0199},
    {0x019c, 0x019c, 1, 0x026f}, {0x019d, 0x019d, 1, 0x0272}, {0x019f, 0x019f, 1, 0x0275}, {0x01a0, 0x01a4, 2, 0x01a1},
    {0x01a6, 0x01a6, 1, 0x0280}, {0x01a7, 0x01a7, 1, 0x01a8}, {0x01a9, 0x01a9, 1, 0x0283}, {0x01ac, 0x01ac, 1, 0x01ad},
    {0x01ae, 0x01ae, 1, 0x0288}, {0x01af, 0x01af, 1, 0x01b0}, {0x01b1, 0x01b2, 1, 0x028a}, {0x01b3, 0x01b5, 2, 0x01b4},
    {0x01b7, 0x01b7, 1, 0x0292}, {0x01b8, 0x01b8, 1, 0x01b9}, {0x01bc, 0x01bc, 1, 0x01bd}, {0x01c4, 0x01c4, 1, 0x01c6},
    {0x01c5, 0x01c5, 1, 0x01c6}, {0x01c7, 0x01c7, 1, 0x01c9}, {0x01c8, 0x01c8, 1, 0x01c9}, {0x01ca, 0x01ca, 1, 0x01cc},
    {0x01cb, 0x01db, 2, 0x01cc}, {0x01de, 0x01ee, 2, 0x01df}, {0x01f1, 0x01f1, 1, 0x01f3}, {0x01f2, 0x01f4, 2, 0x01f3},
    {0x01f6, 0x01f6, 1, 0x0195}, {0x01f7, 0x01f7, 1, 0x01bf}, {0x01f8, 0x021e, 2, 0x01f9}, {0x0222, 0x0232, 2, 0x0223},
    {0x0386, 0x0386, 1, 0x03ac}, {0x0388, 0x038a, 1, 0x03ad}, {0x038c, 0x038c, 1, 0x03cc}, {0x038e, 0x038f, 1, 0x03cd},
    {0x0391, 0x03a1, 1, 0x03b1}, {0x03a3, 0x03ab, 1, 0x03c3}, {0x03da, 0x03ee, 2, 0x03db}, {0x0400, 0x040f, 1, 0x0450},
    {0x0410, 0x042f, 1, 0x0430}, {0x0460, 0x0480, 2, 0x0461}, {0x048c, 0x04be, 2, 0x048d}, {0x04c1, 0x04c3, 2, 0x04c2},
    {0x04c7, 0x04c7, 1, 0x04c8}, {0x04cb, 0x04cb, 1, 0x04cc}, {0x04d0, 0x04f4, 2, 0x04d1}, {0x04f8, 0x04f8, 1, 0x04f9},
    {0x0531, 0x0556, 1, 0x0561}, {0x1e00, 0x1e94, 2, 0x1e01}, {0x1ea0, 0x1ef8, 2, 0x1ea1}, {0x1f08, 0x1f0f, 1, 0x1f00},
    {0x1f18, 0x1f1d, 1, 0x1f10}, {0x1f28, 0x1f2f, 1, 0x1f20}, {0x1f38, 0x1f3f, 1, 0x1f30}, {0x1f48, 0x1f4d, 1, 0x1f40},
    {0x1f59, 0x1f5f, 2, 0x1f51}, {0x1f68, 0x1f6f, 1, 0x1f60}, {0x1f88, 0x1f8f, 1, 0x1f80}, {0x1f98, 0x1f9f, 1, 0x1f90},
    {0x1fa8, 0x1faf, 1, 0x1fa0}, {0x1fb8, 0x1fb9, 1, 0x1fb0}, {0x1fba, 0x1fbb, 1, 0x1f70}, {0x1fbc, 0x1fbc, 1, 0x1fb3},
    {0x1fc8, 0x1fcb, 1, 0x1f72}, {0x1fcc, 0x1fcc, 1, 0x1fc3}, {0x1fd8, 0x1fd9, 1, 0x1fd0}, {0x1fda, 0x1fdb, 1, 0x1f76},
    {0x1fe8, 0x1fe9, 1, 0x1fe0}, {0x1fea, 0x1feb, 1, 0x1f7a}, {0x1fec, 0x1fec, 1, 0x1fe5}, {0x1ff8, 0x1ff9, 1, 0x1f78},
    {0x1ffa, 0x1ffb, 1, 0x1f7c}, {0x1ffc, 0x1ffc, 1, 0x1ff3}, {0x2126, 0x2126, 1, 0x03c9}, {0x212a, 0x212a, 1, 0x006b},
    {0x212b, 0x212b, 1, 0x00e5}, {0x2160, 0x216f, 1, 0x2170}, {0x24b6, 0x24cf, 1, 0x24d0}, {0xff21, 0xff3a, 1, 0xff41},
});

// Small letters that utf8mb3_general_ci holds equal.
constexpr auto kEqualLetters = std::to_array<std::u32string_view>({
    U"aàáâãäåāăąǎǟǡǻȁȃȧḁạảấầẩẫậắằẳẵặ",
    U"bḃḅḇ",
    U"cçćĉċčḉ",
    U"dďḋḍḏḑḓ",
    U"eèéêëēĕėęěȅȇȩḕḗḙḛḝẹẻẽếềểễệ",
    U"fḟ",
    U"gĝğġģǧǵḡ",
    U"hĥȟḣḥḧḩḫẖ",
    U"iìíîïĩīĭįıǐȉȋḭḯỉị",
    U"jĵǰ",
    U"kķǩḱḳḵ",
    U"lĺļľḷḹḻḽ",
    U"mḿṁṃ",
    U"nñńņňǹṅṇṉṋ",
    U"oòóôõöōŏőơǒǫǭȍȏȫȭȯȱṍṏṑṓọỏốồổỗộớờởỡợ",
    U"pṕṗ",
    U"rŕŗřȑȓṙṛṝṟ",
    U"sßśŝşšſșṡṣṥṧṩẛ",
    U"tţťțṫṭṯṱẗ",
    U"uùúûüũūŭůűųưǔǖǘǚǜȕȗṳṵṷṹṻụủứừửữự",
    U"vṽṿ",
    U"wŵẁẃẅẇẉẘ",
    U"xẋẍ",
    U"yýÿŷȳẏẙỳỵỷỹ",
    U"zźżžẑẓẕ",
    U"µμ",
    U"æǣǽ",
    U"øǿ",
    U"ǯʒ",
    U"\u0345ΐίιϊἰἱἲἳἴἵἶἷὶ\u1fbeῐῑῒῖῗ",
    U"άαἀἁἂἃἄἅἆἇὰᾀᾁᾂᾃᾄᾅᾆᾇᾰᾱᾲᾳᾴᾶᾷ",
    U"έεἐἑἒἓἔἕὲ",
    U"ήηἠἡἢἣἤἥἦἧὴᾐᾑᾒᾓᾔᾕᾖᾗῂῃῄῆῇ",
    U"ΰυϋύὐὑὒὓὔὕὖὗὺῠῡῢῦῧ",
    U"βϐ",
    U"θϑ",
    U"κϰ",
    U"οόὀὁὂὃὄὅὸ",
    U"πϖ",
    U"ρϱῤῥ",
    U"ςσϲ",
    U"φϕ",
    U"ωώὠὡὢὣὤὥὦὧὼᾠᾡᾢᾣᾤᾥᾦᾧῲῳῴῶῷ",
    U"ϒϓϔ",
    U"аӑӓ",
    U"гѓ",
    U"еѐёӗ",
    U"жӂӝ",
    U"зӟ",
    U"иѝӣӥ",
    U"кќ",
    U"оӧ",
    U"уўӯӱӳ",
    U"чӵ",
    U"ыӹ",
    U"эӭ",
    U"ії",
    U"ѵѷ",
    U"әӛ",
    U"өӫ",
});

// Capitals that it keeps apart from their small letters.
constexpr std::u32string_view kDistinctCapitals = U"\u2126\u212a\u212b";

char32_t lower(char32_t code) noexcept {
  if (code < 0x80) return code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : code;
  const auto* const run = std::ranges::lower_bound(kCapitals, code, {}, [](Capitals c) { return char32_t{c.last}; });
  if (run == kCapitals.end() || code < run->first || (code - run->first) % run->step != 0) return code;
  return code - run->first + run->lower;
}

char32_t first_equal_letter(char32_t code) noexcept {
  if (kDistinctCapitals.find(code) != std::u32string_view::npos) return code;
  code = lower(code);
  if (code < 0x80) return code;
  for (const std::u32string_view letters : kEqualLetters) {
    if (letters.find(code) != std::u32string_view::npos) return letters.front();
  }
  return code;
}

// Ill-formed bytes are kept, so that names which differ in them stay different.
std::string map_characters(std::string_view name, char32_t (*map)(char32_t)) {
  std::string mapped;
  mapped.reserve(name.size());
  while (!name.empty()) {
    const auto [code, bytes] = first_utf8_char(name);
    if (bytes == 0) {
      mapped.push_back(name.front());
    } else {
      std::array<char, 4> text{};
      mapped.append(text.data(), write_utf8_char(text.data(), map(code)));
    }
    name.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return mapped;
}

}  // namespace

std::string lower_name(std::string_view name) { return map_characters(name, lower); }

std::string general_ci_key(std::string_view name) { return map_characters(name, first_equal_letter); }

}  // namespace rowtap
