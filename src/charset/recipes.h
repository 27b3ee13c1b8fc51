#pragma once

// Where the servers' character sets differ from glibc's. The corrections come from comparing iconv with CONVERT on the
// servers, code by code, as tests/blackbox/test_charsets.py does. MySQL 5.7 to 9 and MariaDB agree but for one code.

#include <array>

#include "charset/code_table.h"

namespace rowtap::recipes {

inline constexpr CodeShape kBig5Shape = {
    .leads = {{{0xa1, 0xf9}}}, .trails = {{{0x40, 0x7e}, {0xa1, 0xfe}}}, .max_bytes = 2};
inline constexpr CodeShape kEucJpShape = {.leads = {{{0xa1, 0xfe}}}, .trails = {{{0xa1, 0xfe}}}, .max_bytes = 3};
inline constexpr CodeShape kEucKrShape = {
    .leads = {{{0x81, 0xfe}}}, .trails = {{{0x41, 0x5a}, {0x61, 0x7a}, {0x81, 0xfe}}}, .max_bytes = 2};
inline constexpr CodeShape kGb2312Shape = {.leads = {{{0xa1, 0xf7}}}, .trails = {{{0xa1, 0xfe}}}, .max_bytes = 2};
inline constexpr CodeShape kGbkShape = {
    .leads = {{{0x81, 0xfe}}}, .trails = {{{0x40, 0x7e}, {0x80, 0xfe}}}, .max_bytes = 2};
inline constexpr CodeShape kGb18030Shape = {.leads = kGbkShape.leads, .trails = kGbkShape.trails, .max_bytes = 4};
inline constexpr CodeShape kShiftJisShape = {.high_singles = {0xa1, 0xdf},
                                             .leads = {{{0x81, 0x9f}, {0xe0, 0xfc}}},
                                             .trails = {{{0x40, 0x7e}, {0x80, 0xfc}}},
                                             .max_bytes = 2};

inline constexpr TableRecipe kCp1250 = {"CP1250"};
inline constexpr TableRecipe kCp1251 = {"CP1251"};
inline constexpr TableRecipe kCp1257 = {"CP1257"};
inline constexpr TableRecipe kCp850 = {"IBM850"};
inline constexpr TableRecipe kCp852 = {"IBM852"};
inline constexpr TableRecipe kCp932 = {"CP932", {}, kShiftJisShape};
inline constexpr TableRecipe kEucjpms = {"EUC-JP-MS", {}, kEucJpShape};
inline constexpr TableRecipe kEuckr = {"UHC", {}, kEucKrShape};
inline constexpr TableRecipe kGb2312 = {"EUC-CN", {}, kGb2312Shape};
inline constexpr TableRecipe kGbk = {"GBK", {}, kGbkShape};
inline constexpr TableRecipe kHp8 = {"HP-ROMAN8"};
inline constexpr TableRecipe kKoi8r = {"KOI8-R"};
inline constexpr TableRecipe kLatin2 = {"ISO-8859-2"};
inline constexpr TableRecipe kLatin5 = {"ISO-8859-9"};
inline constexpr TableRecipe kLatin7 = {"ISO-8859-13"};
inline constexpr TableRecipe kMacce = {"MAC-CENTRALEUROPE"};

inline constexpr std::array<Correction, 5> kArmscii8Corrections = {
    {{0xa1, 0xa1, 0x2741}, {0xa2, 0xa2, 0x00a7}, {0xad, 0xad, 0x055f}, {0xfe, 0xfe, 0x2019}, {0xff, 0xff, 0x0027}}};
inline constexpr TableRecipe kArmscii8 = {"ARMSCII-8", kArmscii8Corrections};

inline constexpr std::array<Correction, 1> kAsciiCorrections = {{{0x80, 0xff, u'?'}}};
inline constexpr TableRecipe kAscii = {nullptr, kAsciiCorrections};

inline constexpr std::array<Correction, 32> kBig5Corrections = {{
    {0xa145, 0xa145, 0x2022}, {0xa14e, 0xa14e, 0xff64}, {0xa15a, 0xa15a, 0xfffd}, {0xa1c2, 0xa1c2, 0x203e},
    {0xa1c3, 0xa1c3, 0xfffd}, {0xa1c5, 0xa1c5, 0xfffd}, {0xa1e3, 0xa1e3, 0x223c}, {0xa1f2, 0xa1f2, 0x2641},
    {0xa1f3, 0xa1f3, 0x2609}, {0xa1fe, 0xa240, 0xfffd}, {0xa241, 0xa241, 0xff0f}, {0xa242, 0xa242, 0xff3c},
    {0xa244, 0xa244, 0x00a5}, {0xa246, 0xa247, 0x00a2}, {0xa2cc, 0xa2cc, 0xfffd}, {0xa2ce, 0xa2ce, 0xfffd},
    {0xa3e1, 0xa3e1, u'?'},   {0xc6a1, 0xc6a1, 0x30fe}, {0xc6a2, 0xc6a3, 0x309d}, {0xc6a4, 0xc6a4, 0x3005},
    {0xc6a5, 0xc6f7, 0x3041}, {0xc6f8, 0xc7b0, 0x30a1}, {0xc7b1, 0xc7b2, 0x0414}, {0xc7b3, 0xc7b3, 0x0401},
    {0xc7b4, 0xc7ba, 0x0416}, {0xc7bb, 0xc7cd, 0x0423}, {0xc7ce, 0xc7ce, 0x0451}, {0xc7cf, 0xc7e8, 0x0436},
    {0xc7e9, 0xc7f2, 0x2460}, {0xc7f3, 0xc7fc, 0x2474}, {0xc7fd, 0xc8fe, u'?'},   {0xf9dd, 0xf9fe, u'?'},
}};
inline constexpr TableRecipe kBig5 = {"BIG5", kBig5Corrections, kBig5Shape};

inline constexpr std::array<Correction, 8> kCp1256Corrections = {{{0x8a, 0x8a, u'?'},
                                                                  {0x8f, 0x8f, u'?'},
                                                                  {0x98, 0x98, u'?'},
                                                                  {0x9a, 0x9a, u'?'},
                                                                  {0x9f, 0x9f, u'?'},
                                                                  {0xaa, 0xaa, u'?'},
                                                                  {0xc0, 0xc0, u'?'},
                                                                  {0xff, 0xff, u'?'}}};
inline constexpr TableRecipe kCp1256 = {"CP1256", kCp1256Corrections};

inline constexpr std::array<Correction, 2> kCp866Corrections = {{{0xfc, 0xfc, 0x207f}, {0xfd, 0xfd, 0x00b2}}};
inline constexpr TableRecipe kCp866 = {"IBM866", kCp866Corrections};

inline constexpr std::array<Correction, 1> kDec8Corrections = {{{0xa0, 0xa0, 0x00a0}}};
inline constexpr TableRecipe kDec8 = {"DEC-MCS", kDec8Corrections};

// The servers keep the private-use characters that later editions of the standard, and glibc, have replaced.
inline constexpr std::array<Correction, 14> kGb18030Corrections = {{
    {0xa6d9, 0xa6df, 0xe78d},
    {0xa6ec, 0xa6ed, 0xe794},
    {0xa6f3, 0xa6f3, 0xe796},
    {0xfe51, 0xfe53, 0xe816},
    {0xfe59, 0xfe59, 0xe81e},
    {0xfe61, 0xfe61, 0xe826},
    {0xfe66, 0xfe67, 0xe82b},
    {0xfe6c, 0xfe6d, 0xe831},
    {0xfe76, 0xfe76, 0xe83b},
    {0xfe7e, 0xfe7e, 0xe843},
    {0xfe90, 0xfe91, 0xe854},
    {0xfea0, 0xfea0, 0xe864},
    {0x82359037, 0x82359134, 0x9fb4},
    {0x84318236, 0x84318335, 0xfe10},
}};
inline constexpr TableRecipe kGb18030 = {"GB18030", kGb18030Corrections, kGb18030Shape};

inline constexpr std::array<Correction, 11> kGeostd8Corrections = {{
    {0x80, 0x80, 0x20ac},
    {0x81, 0x81, u'?'},
    {0x83, 0x83, u'?'},
    {0x88, 0x88, u'?'},
    {0x8a, 0x8a, u'?'},
    {0x8c, 0x90, u'?'},
    {0x98, 0x9a, u'?'},
    {0x9c, 0x9f, u'?'},
    {0xe6, 0xfc, u'?'},
    {0xfd, 0xfd, 0x2116},
    {0xfe, 0xff, u'?'},
}};
inline constexpr TableRecipe kGeostd8 = {"GEORGIAN-PS", kGeostd8Corrections};

inline constexpr std::array<Correction, 4> kGreekCorrections = {
    {{0xa1, 0xa1, 0x02bd}, {0xa2, 0xa2, 0x02bc}, {0xa4, 0xa5, u'?'}, {0xaa, 0xaa, u'?'}}};
inline constexpr TableRecipe kGreek = {"ISO-8859-7", kGreekCorrections};

inline constexpr std::array<Correction, 1> kHebrewCorrections = {{{0xaf, 0xaf, 0x203e}}};
inline constexpr TableRecipe kHebrew = {"ISO-8859-8", kHebrewCorrections};

inline constexpr std::array<Correction, 31> kKeybcs2Corrections = {{
    {0x80, 0x80, 0x010c}, {0x83, 0x83, 0x010f}, {0x85, 0x85, 0x010e}, {0x86, 0x86, 0x0164}, {0x87, 0x87, 0x010d},
    {0x88, 0x88, 0x011b}, {0x89, 0x89, 0x011a}, {0x8a, 0x8a, 0x0139}, {0x8b, 0x8b, 0x00cd}, {0x8c, 0x8c, 0x013e},
    {0x8d, 0x8d, 0x013a}, {0x8f, 0x8f, 0x00c1}, {0x91, 0x91, 0x017e}, {0x92, 0x92, 0x017d}, {0x95, 0x95, 0x00d3},
    {0x96, 0x96, 0x016f}, {0x97, 0x97, 0x00da}, {0x98, 0x98, 0x00fd}, {0x9b, 0x9b, 0x0160}, {0x9c, 0x9c, 0x013d},
    {0x9d, 0x9d, 0x00dd}, {0x9e, 0x9e, 0x0158}, {0x9f, 0x9f, 0x0165}, {0xa4, 0xa4, 0x0148}, {0xa5, 0xa5, 0x0147},
    {0xa6, 0xa6, 0x016e}, {0xa7, 0xa7, 0x00d4}, {0xa8, 0xa8, 0x0161}, {0xa9, 0xa9, 0x0159}, {0xaa, 0xaa, 0x0155},
    {0xab, 0xab, 0x0154},
}};
inline constexpr TableRecipe kKeybcs2 = {"IBM437", kKeybcs2Corrections};

inline constexpr std::array<Correction, 1> kKoi8uCorrections = {{{0x95, 0x95, 0x2022}}};
inline constexpr TableRecipe kKoi8u = {"KOI8-U", kKoi8uCorrections};

// Windows-1252, with its five gaps left as control characters.
inline constexpr std::array<Correction, 23> kLatin1Corrections = {{
    {0x80, 0x80, 0x20ac}, {0x82, 0x82, 0x201a}, {0x83, 0x83, 0x0192}, {0x84, 0x84, 0x201e}, {0x85, 0x85, 0x2026},
    {0x86, 0x87, 0x2020}, {0x88, 0x88, 0x02c6}, {0x89, 0x89, 0x2030}, {0x8a, 0x8a, 0x0160}, {0x8b, 0x8b, 0x2039},
    {0x8c, 0x8c, 0x0152}, {0x8e, 0x8e, 0x017d}, {0x91, 0x92, 0x2018}, {0x93, 0x94, 0x201c}, {0x95, 0x95, 0x2022},
    {0x96, 0x97, 0x2013}, {0x98, 0x98, 0x02dc}, {0x99, 0x99, 0x2122}, {0x9a, 0x9a, 0x0161}, {0x9b, 0x9b, 0x203a},
    {0x9c, 0x9c, 0x0153}, {0x9e, 0x9e, 0x017e}, {0x9f, 0x9f, 0x0178},
}};
inline constexpr TableRecipe kLatin1 = {nullptr, kLatin1Corrections};

inline constexpr std::array<Correction, 2> kMacromanCorrections = {{{0xc6, 0xc6, 0x2206}, {0xf0, 0xf0, 0xf8ff}}};
inline constexpr TableRecipe kMacroman = {"MACINTOSH", kMacromanCorrections};

inline constexpr std::array<Correction, 3> kSjisCorrections = {
    {{0x5c, 0x5c, 0x005c}, {0x7e, 0x7e, 0x007e}, {0x815f, 0x815f, 0x005c}}};
inline constexpr TableRecipe kSjis = {"SJIS", kSjisCorrections, kShiftJisShape};

inline constexpr std::array<Correction, 2> kSwe7Corrections = {{{0x24, 0x24, 0x0024}, {0x7f, 0x7f, u'?'}}};
inline constexpr TableRecipe kSwe7 = {"SEN_850200_C", kSwe7Corrections};

inline constexpr std::array<Correction, 4> kTis620Corrections = {
    {{0x80, 0x9f, 0x0080}, {0xa0, 0xa0, 0xfffd}, {0xdb, 0xde, 0xfffd}, {0xfc, 0xff, 0xfffd}}};
inline constexpr TableRecipe kTis620 = {"TIS-620", kTis620Corrections};

// The rows from F5 on are for private use.
inline constexpr std::array<Correction, 4> kUjisCorrections = {
    {{0xa1c0, 0xa1c0, 0x005c}, {0xf5a1, 0xfefe, 0xe000}, {0x8fa2b7, 0x8fa2b7, 0x007e}, {0x8ff5a1, 0x8ffefe, 0xe3ac}}};
inline constexpr TableRecipe kUjis = {"EUC-JP", kUjisCorrections, kEucJpShape};

// The collation latin2_czech_cs brings its own table, without the upper control characters; on MariaDB, without DEL
// too.
inline constexpr std::array<Correction, 1> kMySqlCzechCorrections = {{{0x80, 0x9f, u'?'}}};
inline constexpr TableRecipe kMySqlCzech = {kLatin2.iconv_name, kMySqlCzechCorrections};
inline constexpr std::array<Correction, 1> kMariaDbCzechCorrections = {{{0x7f, 0x9f, u'?'}}};
inline constexpr TableRecipe kMariaDbCzech = {kLatin2.iconv_name, kMariaDbCzechCorrections};

}  // namespace rowtap::recipes
