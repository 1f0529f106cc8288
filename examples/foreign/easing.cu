#include "easing.h"

extern "C" __device__ float smoothstep(float t) { return t * t * (3.0f - 2.0f * t); }
