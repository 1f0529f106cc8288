extern "C" __global__ void fill(float *out, float slope, float offset) {
  out[threadIdx.x] = slope * threadIdx.x + offset;
}
