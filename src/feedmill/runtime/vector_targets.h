#pragma once

// Include this before Highway. Each file of kernels is compiled once for each target that is left:
// on x86, AVX-512, AVX2 and a portable one. The CPU chooses among them at run time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL)

namespace feedmill {

/// Whether the CPU, and FEEDMILL_CPU, allow a target other than the portable one.
bool has_vector_target();

}  // namespace feedmill
