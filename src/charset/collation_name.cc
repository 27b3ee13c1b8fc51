#include "charset/collation_name.h"

#include <array>
#include <string_view>

#include "charset/charset.h"

namespace rowtap {
namespace {

// These tables hold what follows the character set's name. This one starts at number 0.
// clang-format off
constexpr auto kEarly = std::to_array<std::string_view>({
    "", "chinese_ci", "czech_cs", "swedish_ci", "general_ci", "german1_ci", "english_ci", "general_ci", "swedish_ci",
    "general_ci", "swedish_ci", "general_ci", "japanese_ci", "japanese_ci", "bulgarian_ci", "danish_ci", "general_ci",
    "", "thai_ci", "korean_ci", "estonian_cs", "hungarian_ci", "general_ci", "ukrainian_ci", "chinese_ci", "general_ci",
    "general_ci", "croatian_ci", "chinese_ci", "lithuanian_ci", "turkish_ci", "german2_ci", "general_ci", "general_ci",
    "czech_cs", "general_ci", "general_ci", "general_ci", "general_ci", "general_ci", "general_ci", "general_ci",
    "general_cs", "bin", "croatian_ci", "general_ci", "bin", "bin", "general_ci", "general_cs", "bin", "general_ci",
    "general_cs", "bin", "general_ci", "bin", "general_ci", "general_ci", "bin", "general_ci", "general_ci", "bin",
    "bin", "", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "tolower_ci", "bin",
    "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "bin", "general_ci",
    "bin", "spanish_ci", "japanese_ci", "bin", "japanese_ci", "bin", "polish_ci"});

// Each Unicode set has a block of these.
constexpr auto kUnicodeBlock = std::to_array<std::string_view>({
    "unicode_ci", "icelandic_ci", "latvian_ci", "romanian_ci", "slovenian_ci", "polish_ci", "estonian_ci", "spanish_ci",
    "swedish_ci", "turkish_ci", "czech_ci", "danish_ci", "lithuanian_ci", "slovak_ci", "spanish2_ci", "roman_ci",
    "persian_ci", "esperanto_ci", "hungarian_ci", "sinhala_ci", "german2_ci", "croatian_ci", "unicode_520_ci",
    "vietnamese_ci"});
constexpr std::array<std::uint32_t, 5> kUnicodeBlockStarts = {101, 128, 160, 192, 224};

constexpr std::uint32_t kLateStart = 248;
constexpr auto kLate = std::to_array<std::string_view>({
    "chinese_ci", "bin", "unicode_520_ci", "", "", "", "", "0900_ai_ci", "de_pb_0900_ai_ci", "is_0900_ai_ci",
    "lv_0900_ai_ci", "ro_0900_ai_ci", "sl_0900_ai_ci", "pl_0900_ai_ci", "et_0900_ai_ci", "es_0900_ai_ci",
    "sv_0900_ai_ci", "tr_0900_ai_ci", "cs_0900_ai_ci", "da_0900_ai_ci", "lt_0900_ai_ci", "sk_0900_ai_ci",
    "es_trad_0900_ai_ci", "la_0900_ai_ci", "", "eo_0900_ai_ci", "hu_0900_ai_ci", "hr_0900_ai_ci", "", "vi_0900_ai_ci",
    "0900_as_cs", "de_pb_0900_as_cs", "is_0900_as_cs", "lv_0900_as_cs", "ro_0900_as_cs", "sl_0900_as_cs",
    "pl_0900_as_cs", "et_0900_as_cs", "es_0900_as_cs", "sv_0900_as_cs", "tr_0900_as_cs", "cs_0900_as_cs",
    "da_0900_as_cs", "lt_0900_as_cs", "sk_0900_as_cs", "es_trad_0900_as_cs", "la_0900_as_cs", "", "eo_0900_as_cs",
    "hu_0900_as_cs", "hr_0900_as_cs", "", "vi_0900_as_cs", "", "", "ja_0900_as_cs", "ja_0900_as_cs_ks", "0900_as_ci",
    "ru_0900_ai_ci", "ru_0900_as_cs", "zh_0900_as_cs", "0900_bin", "nb_0900_ai_ci", "nb_0900_as_cs", "nn_0900_ai_ci",
    "nn_0900_as_cs", "sr_latn_0900_ai_ci", "sr_latn_0900_as_cs", "bs_0900_ai_ci", "bs_0900_as_cs", "bg_0900_ai_ci",
    "bg_0900_as_cs", "gl_0900_ai_ci", "gl_0900_as_cs", "mn_cyrl_0900_ai_ci", "mn_cyrl_0900_as_cs"});
// clang-format on

std::string_view ending_of(std::uint32_t id) noexcept {
  if (id < kEarly.size()) return kEarly[id];
  if (id - kLateStart < kLate.size()) return kLate[id - kLateStart];
  for (const std::uint32_t start : kUnicodeBlockStarts) {
    if (id - start < kUnicodeBlock.size()) return kUnicodeBlock[id - start];
  }
  return id == 159 || id == 223 ? "general_mysql500_ci" : "";
}

}  // namespace

std::string collation_name(std::uint32_t id, Flavor flavor) {
  constexpr std::uint32_t kNoPadOffset = 1024;
  const Charset* charset = Charset::of_collation(id, flavor);
  if (charset == nullptr) return {};
  if (charset->is_binary()) return "binary";
  const bool no_pad = flavor == Flavor::kMariaDb && id > kNoPadOffset;
  const std::string_view ending = ending_of(no_pad ? id - kNoPadOffset : id);
  if (ending.empty()) return {};
  std::string name = std::string(charset->name()) + '_' + std::string(ending);
  if (no_pad) name.insert(name.rfind('_'), "_nopad");
  return name;
}

}  // namespace rowtap
