// The twins of ../kernels: the same algorithms and launch shapes, with 32-bit indices and no checks.
// The benchmark joins these files, this one first.
#include <cfloat>
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void
#define IN(type, name) const type *__restrict__ name, size_t name##_len
#define OUT(type, name) type *__restrict__ name, size_t name##_len
// Each launch has a thread for each element, or a warp or a block for each row.
#define INDEX(name, output)                                  \
  const unsigned name = blockIdx.x * blockDim.x + threadIdx.x; \
  if (name >= (unsigned)output##_len) return
#define INLINE __device__ __forceinline__

struct Vec3 { float x, y, z; };
INLINE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
INLINE Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
INLINE Vec3 operator*(Vec3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
INLINE float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
INLINE Vec3 normalised(Vec3 a) { return a * (1.0f / sqrtf(dot(a, a))); }

INLINE float warp_sum(float value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}

INLINE unsigned mix(unsigned hash) {
  hash = (hash ^ hash >> 16) * 0x85ebca6bu;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
  return hash ^ hash >> 16;
}
