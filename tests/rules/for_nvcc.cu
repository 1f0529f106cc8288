// It compiles only with the toolkit's headers, its bundle's defines and those of the bundle's dependency.
#include <cuda_fp16.h>
#include <stdint.h>

static_assert(OWN == 1 && INHERITED == 5, "a define was lost");

extern "C" __global__ void convert(__half *out, uint32_t value) { *out = __uint2half_rn(value); }
