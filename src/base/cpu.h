#pragma once

namespace rowtap {

// Whether to run the AVX2 forms of the text routines: the processor has it, and ROWTAP_NO_SIMD=1 is not set.
// Code that runs before this is initialised sees false, which is safe.
extern const bool kUseAvx2;

}  // namespace rowtap
