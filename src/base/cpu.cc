#include "base/cpu.h"

#include <cstdlib>
#include <string_view>

namespace rowtap {
namespace {

bool detect_avx2() noexcept {
#ifdef __x86_64__
  const char* const no_simd = std::getenv("ROWTAP_NO_SIMD");  // NOLINT(concurrency-mt-unsafe): runs before main.
  if (no_simd != nullptr && std::string_view(no_simd) == "1") return false;
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("popcnt");
#else
  return false;
#endif
}

}  // namespace

const bool kUseAvx2 = detect_avx2();

}  // namespace rowtap
