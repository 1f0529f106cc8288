#include <stdint.h>

#include "scale.h"

extern "C" __device__ uint32_t scale(uint32_t x) { return x * (BASE + STEP); }
