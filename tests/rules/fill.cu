extern "C" __global__ void fill(float *out, float value) { out[threadIdx.x] = value; }
