// The peer of the sha2 crate: SHA-256 of one message in each thread.
typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;

__constant__ u32 ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

__device__ __forceinline__ u32 rotate(u32 x, int by) { return __funnelshift_r(x, x, by); }

// Overwrites `w`, which holds the last 16 words of the schedule.
__device__ __forceinline__ void compress(u32 (&state)[8], u32 (&w)[16]) {
  u32 a = state[0], b = state[1], c = state[2], d = state[3];
  u32 e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
  for (int i = 0; i < 64; i++) {
    if (i >= 16) {
      u32 x = w[(i - 15) % 16], y = w[(i - 2) % 16];
      w[i % 16] += (rotate(x, 7) ^ rotate(x, 18) ^ (x >> 3)) + w[(i - 7) % 16] +
                   (rotate(y, 17) ^ rotate(y, 19) ^ (y >> 10));
    }
    u32 first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                ROUND_CONSTANTS[i] + w[i % 16];
    u32 second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + first;
    d = c, c = b, b = a, a = first + second;
  }
  state[0] += a, state[1] += b, state[2] += c, state[3] += d;
  state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

// Messages and digests may start at any address, so both go by bytes.
extern "C" __global__ void sha256(const u8* __restrict__ input, u64 len, u8* __restrict__ digests, u64 count) {
  u64 thread = (u64)blockIdx.x * blockDim.x + threadIdx.x;
  if (thread >= count) return;
  const u8* next = input + thread * len;
  u32 w[16], state[8] = {
      0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
  };

  for (u64 blocks = len / 64; blocks > 0; blocks--, next += 64) {
#pragma unroll
    for (int i = 0; i < 16; i++)
      w[i] = (u32)next[4 * i] << 24 | (u32)next[4 * i + 1] << 16 | (u32)next[4 * i + 2] << 8 | next[4 * i + 3];
    compress(state, w);
  }

  // Unrolled, so that every index is a constant and `w` stays in registers.
  u32 left = len % 64;
#pragma unroll
  for (u32 i = 0; i < 16; i++) {
    w[i] = 0;
#pragma unroll
    for (u32 at = 4 * i; at < 4 * i + 4; at++) w[i] = w[i] << 8 | (at < left ? next[at] : at == left ? 0x80 : 0);
  }
  if (left >= 56) {
    compress(state, w);
#pragma unroll
    for (int i = 0; i < 14; i++) w[i] = 0;
  }
  w[14] = len >> 29, w[15] = len << 3;
  compress(state, w);

#pragma unroll
  for (int i = 0; i < 32; i++) digests[32 * thread + i] = state[i / 4] >> (24 - 8 * (i % 4));
}
