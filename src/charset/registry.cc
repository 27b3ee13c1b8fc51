// The character sets by name, and the collations by name and number.

#include <algorithm>
#include <array>
#include <span>

#include "charset/charset.h"
#include "charset/name_case.h"
#include "charset/recipes.h"

namespace rowtap {
namespace {

struct CollationRange {
  std::uint32_t first;
  std::uint32_t last;
  std::string_view charset;
};

// No number means one set in MySQL and another in MariaDB. MariaDB has MySQL's 0900 collations from 11.4 on.
constexpr auto kCommonCollations = std::to_array<CollationRange>({
    {1, 1, "big5"},        {2, 2, "latin2"},      {3, 3, "dec8"},        {4, 4, "cp850"},       {5, 5, "latin1"},
    {6, 6, "hp8"},         {7, 7, "koi8r"},       {8, 8, "latin1"},      {9, 9, "latin2"},      {10, 10, "swe7"},
    {11, 11, "ascii"},     {12, 12, "ujis"},      {13, 13, "sjis"},      {14, 14, "cp1251"},    {15, 15, "latin1"},
    {16, 16, "hebrew"},    {18, 18, "tis620"},    {19, 19, "euckr"},     {20, 20, "latin7"},    {21, 21, "latin2"},
    {22, 22, "koi8u"},     {23, 23, "cp1251"},    {24, 24, "gb2312"},    {25, 25, "greek"},     {26, 26, "cp1250"},
    {27, 27, "latin2"},    {28, 28, "gbk"},       {29, 29, "cp1257"},    {30, 30, "latin5"},    {31, 31, "latin1"},
    {32, 32, "armscii8"},  {33, 33, "utf8mb3"},   {34, 34, "cp1250"},    {35, 35, "ucs2"},      {36, 36, "cp866"},
    {37, 37, "keybcs2"},   {38, 38, "macce"},     {39, 39, "macroman"},  {40, 40, "cp852"},     {41, 42, "latin7"},
    {43, 43, "macce"},     {44, 44, "cp1250"},    {45, 46, "utf8mb4"},   {47, 49, "latin1"},    {50, 52, "cp1251"},
    {53, 53, "macroman"},  {54, 55, "utf16"},     {56, 56, "utf16le"},   {57, 57, "cp1256"},    {58, 59, "cp1257"},
    {60, 61, "utf32"},     {62, 62, "utf16le"},   {63, 63, "binary"},    {64, 64, "armscii8"},  {65, 65, "ascii"},
    {66, 66, "cp1250"},    {67, 67, "cp1256"},    {68, 68, "cp866"},     {69, 69, "dec8"},      {70, 70, "greek"},
    {71, 71, "hebrew"},    {72, 72, "hp8"},       {73, 73, "keybcs2"},   {74, 74, "koi8r"},     {75, 75, "koi8u"},
    {76, 76, "utf8mb3"},   {77, 77, "latin2"},    {78, 78, "latin5"},    {79, 79, "latin7"},    {80, 80, "cp850"},
    {81, 81, "cp852"},     {82, 82, "swe7"},      {83, 83, "utf8mb3"},   {84, 84, "big5"},      {85, 85, "euckr"},
    {86, 86, "gb2312"},    {87, 87, "gbk"},       {88, 88, "sjis"},      {89, 89, "tis620"},    {90, 90, "ucs2"},
    {91, 91, "ujis"},      {92, 93, "geostd8"},   {94, 94, "latin1"},    {95, 96, "cp932"},     {97, 98, "eucjpms"},
    {99, 99, "cp1250"},    {101, 124, "utf16"},   {128, 151, "ucs2"},    {159, 159, "ucs2"},    {160, 183, "utf32"},
    {192, 215, "utf8mb3"}, {223, 223, "utf8mb3"}, {224, 247, "utf8mb4"}, {248, 250, "gb18030"}, {255, 323, "utf8mb4"},
});

// MariaDB gives each Unicode set a block for its own collations, and another for those of UCA 14.0.0.
constexpr auto kMariaDbCollations = std::to_array<CollationRange>({
    {576, 607, "utf8mb3"},
    {608, 639, "utf8mb4"},
    {640, 671, "ucs2"},
    {672, 703, "utf16"},
    {736, 767, "utf32"},
    {2048, 2303, "utf8mb3"},
    {2304, 2559, "utf8mb4"},
    {2560, 2815, "ucs2"},
    {2816, 3071, "utf16"},
    {3072, 3327, "utf32"},
});

// MariaDB's NO PAD collations have the number of their padding twin plus this.
constexpr std::uint32_t kNoPadOffset = 1024;
constexpr std::uint32_t kLatin2CzechId = 2;

std::string_view charset_in(std::span<const CollationRange> ranges, std::uint32_t id) noexcept {
  const auto range = std::ranges::lower_bound(ranges, id, {}, &CollationRange::last);
  return range != ranges.end() && range->first <= id ? range->charset : std::string_view();
}

}  // namespace

struct Charset::Registry {
  static constexpr Charset tabled(std::string_view name, const TableRecipe& recipe,
                                  Form form = Form::kTableOverAscii) noexcept {
    return {name, form, recipe.shape.max_bytes, &recipe};
  }

  static const Charset* find(std::string_view name, Flavor flavor) noexcept {
    static constinit const std::array<Charset, 41> kAll = {
        Charset("utf8mb4", Form::kUtf8, 4),
        Charset("utf8mb3", Form::kUtf8, 3),
        Charset("binary", Form::kBinary, 1),
        Charset("ucs2", Form::kUcs2, 2),
        Charset("utf16", Form::kUtf16, 4),
        Charset("utf16le", Form::kUtf16Le, 4),
        Charset("utf32", Form::kUtf32, 4),
        tabled("armscii8", recipes::kArmscii8),
        tabled("ascii", recipes::kAscii),
        tabled("big5", recipes::kBig5),
        tabled("cp1250", recipes::kCp1250),
        tabled("cp1251", recipes::kCp1251),
        tabled("cp1256", recipes::kCp1256),
        tabled("cp1257", recipes::kCp1257),
        tabled("cp850", recipes::kCp850),
        tabled("cp852", recipes::kCp852),
        tabled("cp866", recipes::kCp866),
        tabled("cp932", recipes::kCp932),
        tabled("dec8", recipes::kDec8),
        tabled("eucjpms", recipes::kEucjpms),
        tabled("euckr", recipes::kEuckr),
        tabled("gb18030", recipes::kGb18030),
        tabled("gb2312", recipes::kGb2312),
        tabled("gbk", recipes::kGbk),
        tabled("geostd8", recipes::kGeostd8),
        tabled("greek", recipes::kGreek),
        tabled("hebrew", recipes::kHebrew),
        tabled("hp8", recipes::kHp8),
        tabled("keybcs2", recipes::kKeybcs2),
        tabled("koi8r", recipes::kKoi8r),
        tabled("koi8u", recipes::kKoi8u),
        tabled("latin1", recipes::kLatin1),
        tabled("latin2", recipes::kLatin2),
        tabled("latin5", recipes::kLatin5),
        tabled("latin7", recipes::kLatin7),
        tabled("macce", recipes::kMacce),
        tabled("macroman", recipes::kMacroman),
        tabled("sjis", recipes::kSjis),
        tabled("swe7", recipes::kSwe7, Form::kTable),
        tabled("tis620", recipes::kTis620),
        tabled("ujis", recipes::kUjis),
    };
    if (name == "utf8") name = "utf8mb3";
    if (name == "gb18030" && flavor == Flavor::kMariaDb) return nullptr;
    const auto* const found = std::ranges::find(kAll, name, &Charset::name);
    return found != kAll.end() ? found : nullptr;
  }

  static const Charset* latin2_czech(Flavor flavor) noexcept {
    static constinit const Charset kMySql = tabled("latin2", recipes::kMySqlCzech);
    static constinit const Charset kMariaDb = tabled("latin2", recipes::kMariaDbCzech, Form::kTable);
    return flavor == Flavor::kMariaDb ? &kMariaDb : &kMySql;
  }
};

const Charset* Charset::named(std::string_view name, Flavor flavor) { return Registry::find(lower_name(name), flavor); }

// A collation's name starts with its set's, which holds for those of later servers too.
const Charset* Charset::of_collation(std::string_view name, Flavor flavor) {
  const std::string lower = lower_name(name);
  if (lower == "latin2_czech_cs") return Registry::latin2_czech(flavor);
  const std::size_t set_end = lower.find('_');
  if (set_end == std::string::npos && lower != "binary") return nullptr;
  return Registry::find(std::string_view(lower).substr(0, set_end), flavor);
}

const Charset* Charset::of_collation(std::uint32_t id, Flavor flavor) {
  if (id == kLatin2CzechId) return Registry::latin2_czech(flavor);
  std::string_view name = charset_in(kCommonCollations, id);
  if (name.empty() && flavor == Flavor::kMariaDb) name = charset_in(kMariaDbCollations, id);
  if (name.empty() && flavor == Flavor::kMariaDb) name = charset_in(kCommonCollations, id - kNoPadOffset);
  return Registry::find(name, flavor);
}

}  // namespace rowtap
