#include "easing.h"

extern "C" __global__ void ease(float *values, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = smoothstep(values[i]);
}
