// The peers of kernels.rs: the same algorithms and launch shapes.
#include <stdint.h>

#define KERNEL extern "C" __global__ void
#define ALL 0xffffffffu

KERNEL vecadd(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

KERNEL maths(const float* __restrict__ in, float* __restrict__ out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = in[i];
  out[i] = sinf(3.0f * x) * expf(-x * x) + logf(2.0f + x) * cosf(x) + tanhf(x);
}

struct Add { __device__ float operator()(float a, float b) const { return a + b; } };
struct Max { __device__ float operator()(float a, float b) const { return fmaxf(a, b); } };

template <int SLOT, class Combine>
__device__ __forceinline__ float across_block(float value, Combine combine) {
  __shared__ __align__(16) float of_warps[8];
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2) value = combine(value, __shfl_xor_sync(ALL, value, distance));
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warps[0];
#pragma unroll
  for (int warp = 1; warp < 8; warp++) value = combine(value, of_warps[warp]);
  return value;
}

KERNEL __launch_bounds__(256) reduction(const float4* __restrict__ in, float* __restrict__ sums, unsigned n) {
  float sum = 0.0f;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float4 v = in[i];
    sum += (v.x + v.y) + (v.z + v.w);
  }
  sum = across_block<0>(sum, Add());
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

KERNEL __launch_bounds__(256) scan(const uint4* __restrict__ in, uint4* __restrict__ out, unsigned n) {
  __shared__ __align__(16) unsigned of_warps[8];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  uint4 v = i < n ? in[i] : make_uint4(0, 0, 0, 0);
  v.y += v.x; v.z += v.y; v.w += v.z;
  unsigned total = v.w;
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    unsigned before = __shfl_up_sync(ALL, total, distance);
    if (lane >= distance) total += before;
  }
  if (lane == 31) of_warps[warp] = total;
  __syncthreads();
  unsigned offset = total - v.w;
#pragma unroll
  for (int other = 0; other < 7; other++) if (other < warp) offset += of_warps[other];
  if (i < n) out[i] = make_uint4(v.x + offset, v.y + offset, v.z + offset, v.w + offset);
}

KERNEL __launch_bounds__(256) histogram(const uint4* __restrict__ in, unsigned* __restrict__ counts, unsigned n) {
  __shared__ unsigned local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    uint4 v = in[i];
    unsigned words[4] = {v.x, v.y, v.z, v.w};
#pragma unroll
    for (int byte = 0; byte < 16; byte++) atomicAdd(&local[(words[byte / 4] >> (8 * (byte % 4))) & 255], 1);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], local[threadIdx.x]);
}

KERNEL __launch_bounds__(256) transpose(const float* __restrict__ in, float* __restrict__ out, unsigned side) {
  __shared__ float tile[32][33];
  unsigned x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
#pragma unroll
  for (int row = 0; row < 32; row += 8) tile[y + row][x] = in[(top + y + row) * side + left + x];
  __syncthreads();
#pragma unroll
  for (int row = 0; row < 32; row += 8) out[(left + y + row) * side + top + x] = tile[x][y + row];
}

KERNEL stencil(const float* __restrict__ in, float* __restrict__ out, unsigned side) {
  unsigned col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row == 0 || col == 0 || row >= side - 1 || col >= side - 1) return;
  const float* at = in + row * side + col;
  out[row * side + col] = 0.5f * at[0] + 0.125f * (at[-1] + at[1] + *(at - side) + at[side]);
}

// A block has one row of 4096 floats, 16 a thread.
__device__ __forceinline__ void load_row(const float4* __restrict__ row, float (&values)[16]) {
#pragma unroll
  for (int part = 0; part < 4; part++) {
    float4 v = row[part * 256 + threadIdx.x];
    values[4 * part] = v.x; values[4 * part + 1] = v.y; values[4 * part + 2] = v.z; values[4 * part + 3] = v.w;
  }
}

__device__ __forceinline__ void store_row(float4* __restrict__ row, const float (&v)[16]) {
#pragma unroll
  for (int part = 0; part < 4; part++)
    row[part * 256 + threadIdx.x] = make_float4(v[4 * part], v[4 * part + 1], v[4 * part + 2], v[4 * part + 3]);
}

KERNEL __launch_bounds__(256) softmax(const float4* __restrict__ in, float4* __restrict__ out) {
  float values[16], most = -3.4e38f, sum = 0.0f;
  load_row(in + blockIdx.x * 1024, values);
#pragma unroll
  for (int i = 0; i < 16; i++) most = fmaxf(most, values[i]);
  most = across_block<0>(most, Max());
#pragma unroll
  for (int i = 0; i < 16; i++) sum += values[i] = expf(values[i] - most);
  float scale = 1.0f / across_block<1>(sum, Add());
#pragma unroll
  for (int i = 0; i < 16; i++) values[i] *= scale;
  store_row(out + blockIdx.x * 1024, values);
}

KERNEL __launch_bounds__(256) layer_norm(const float4* __restrict__ in, const float4* __restrict__ gains, float4* __restrict__ out) {
  float values[16], gain[16], sum = 0.0f, squares = 0.0f;
  load_row(in + blockIdx.x * 1024, values);
#pragma unroll
  for (int i = 0; i < 16; i++) sum += values[i];
  float mean = across_block<0>(sum, Add()) / 4096.0f;
#pragma unroll
  for (int i = 0; i < 16; i++) squares += (values[i] - mean) * (values[i] - mean);
  float scale = 1.0f / sqrtf(across_block<1>(squares, Add()) / 4096.0f + 1e-5f);
  load_row(gains, gain);
#pragma unroll
  for (int i = 0; i < 16; i++) values[i] = (values[i] - mean) * scale * gain[i];
  store_row(out + blockIdx.x * 1024, values);
}

KERNEL __launch_bounds__(256) n_body(const float4* __restrict__ bodies, float4* __restrict__ out, unsigned n) {
  __shared__ float4 tile[256];
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 own = bodies[i];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (unsigned start = 0; start < n; start += 256) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (int other = 0; other < 256; other++) {
      float4 body = tile[other];
      float dx = body.x - own.x, dy = body.y - own.y, dz = body.z - own.z, inverse;
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(0.01f + dx * dx + dy * dy + dz * dz));
      float pull = body.w * inverse * inverse * inverse;
      ax += dx * pull; ay += dy * pull; az += dz * pull;
    }
    __syncthreads();
  }
  out[i] = make_float4(ax, ay, az, 0.0f);
}

KERNEL hash(const unsigned* __restrict__ in, unsigned* __restrict__ out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  uint64_t state = in[i];
#pragma unroll
  for (int round = 0; round < 16; round++) {
    state += 0x9e3779b97f4a7c15ull;
    state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9ull;
    state = (state ^ (state >> 27)) * 0x94d049bb133111ebull;
    state = (state << 13) | (state >> 51);
  }
  out[i] = unsigned(state >> 32) ^ unsigned(state);
}

// 128 x 128 results a block and 8 x 8 a thread. `vectors` is a quarter of the matrices' side.
KERNEL __launch_bounds__(256, 2) sgemm(const float4* __restrict__ a, const float4* __restrict__ b, float4* __restrict__ c, unsigned vectors) {
  __shared__ float4 a_tile[8][32], b_tile[8][32];
  unsigned rank = threadIdx.x, x = rank % 16, y = rank / 16;
  const float4* a_row = a + (blockIdx.y * 128 + rank / 2) * vectors + rank % 2;
  const float4* b_col = b + rank / 32 * vectors + blockIdx.x * 32 + rank % 32;
  float sums[8][8] = {};
  for (unsigned step = 0; step < vectors / 2; step++) {
    float4 from_a = a_row[2 * step];
    float lanes[4] = {from_a.x, from_a.y, from_a.z, from_a.w};
    b_tile[rank / 32][rank % 32] = b_col[8 * step * vectors];
#pragma unroll
    for (int k = 0; k < 4; k++) ((float*)a_tile[rank % 2 * 4 + k])[rank / 2] = lanes[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; k++) {
      float4 a0 = a_tile[k][y], a1 = a_tile[k][y + 16], b0 = b_tile[k][x], b1 = b_tile[k][x + 16];
      float column[8] = {a0.x, a0.y, a0.z, a0.w, a1.x, a1.y, a1.z, a1.w};
      float row[8] = {b0.x, b0.y, b0.z, b0.w, b1.x, b1.y, b1.z, b1.w};
#pragma unroll
      for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j++) sums[i][j] += column[i] * row[j];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; i++)
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const float* s = sums[i] + 4 * half;
      c[(blockIdx.y * 128 + i / 4 * 64 + 4 * y + i % 4) * vectors + blockIdx.x * 32 + 16 * half + x] = make_float4(s[0], s[1], s[2], s[3]);
    }
}

__device__ __forceinline__ void load_matrices(const uint4* row, unsigned (&r)[4]) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"((unsigned)__cvta_generic_to_shared(row)));
}

// 128 x 128 results a block and 64 x 32 a warp; `b` is by columns. `vectors` is an eighth of the side.
KERNEL __launch_bounds__(256, 2) tensor_gemm(const uint4* __restrict__ a, const uint4* __restrict__ b, float2* __restrict__ c, unsigned vectors) {
  __shared__ uint4 stages[2][2][128][5];
  unsigned rank = threadIdx.x, lane = rank % 32, top = rank / 128 * 64, left = rank / 32 % 4 * 32;
  const uint4* inputs[2] = {a + (blockIdx.y * 128 + rank / 4) * vectors + rank % 4, b + (blockIdx.x * 128 + rank / 4) * vectors + rank % 4};
  auto fetch = [&](unsigned step) {
#pragma unroll
    for (int input = 0; input < 2; input++)
#pragma unroll
      for (int half = 0; half < 2; half++)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::
                     "r"((unsigned)__cvta_generic_to_shared(&stages[step % 2][input][64 * half + rank / 4][rank % 4])),
                     "l"(inputs[input] + 64 * half * vectors + 4 * step));
  };
  float sums[4][4][4] = {};
  fetch(0);
  for (unsigned step = 0; step < vectors / 4; step++) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    if (step + 1 < vectors / 4) fetch(step + 1);
#pragma unroll
    for (int k = 0; k < 4; k += 2) {
      unsigned rows[4][4], cols[2][4];
#pragma unroll
      for (int i = 0; i < 4; i++) load_matrices(&stages[step % 2][0][top + 16 * i + lane % 16][k + lane / 16], rows[i]);
#pragma unroll
      for (int j = 0; j < 2; j++) load_matrices(&stages[step % 2][1][left + 16 * j + lane / 16 * 8 + lane % 8][k + lane / 8 % 2], cols[j]);
#pragma unroll
      for (int i = 0; i < 4; i++)
#pragma unroll
        for (int j = 0; j < 4; j++)
          asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                       : "+f"(sums[i][j][0]), "+f"(sums[i][j][1]), "+f"(sums[i][j][2]), "+f"(sums[i][j][3])
                       : "r"(rows[i][0]), "r"(rows[i][1]), "r"(rows[i][2]), "r"(rows[i][3]), "r"(cols[j / 2][j % 2 * 2]), "r"(cols[j / 2][j % 2 * 2 + 1]));
    }
  }
#pragma unroll
  for (int i = 0; i < 4; i++)
#pragma unroll
    for (int j = 0; j < 4; j++)
#pragma unroll
      for (int half = 0; half < 2; half++)
        c[(blockIdx.y * 128 + top + 16 * i + 8 * half + lane / 4) * (4 * vectors) + blockIdx.x * 64 + left / 2 + 4 * j + lane % 4] =
            make_float2(sums[i][j][2 * half], sums[i][j][2 * half + 1]);
}

// For the cost of a launch: the parameters of the Rust kernel of the same name.
KERNEL idle(const float* in, size_t in_len, float* out, size_t out_len) {}
