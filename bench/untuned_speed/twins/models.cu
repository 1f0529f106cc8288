struct alignas(16) Bf16x8 { __nv_bfloat162 pairs[4]; };
struct alignas(16) I8x16 { int8_t bytes[16]; };

KERNEL int4_mat_vec(IN(uint4, weights), IN(__half, scales), IN(float4, x), OUT(float, y)) {
  const unsigned row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, groups = x_len / 8;
  if (row >= (unsigned)y_len) return;
  float sum = 0.0f;
  for (unsigned group = lane; group < groups; group += 32) {
    const uint4 packed = weights[row * groups + group];
    const unsigned words[4]{packed.x, packed.y, packed.z, packed.w};
    float part = 0.0f;
#pragma unroll
    for (int at = 0; at < 8; at++) {
      const float4 four = x[8 * group + at];
      const float inputs[4]{four.x, four.y, four.z, four.w};
      for (int one = 0; one < 4; one++) part += ((words[at / 2] >> (16 * (at % 2) + 4 * one) & 15) - 8.0f) * inputs[one];
    }
    sum += part * __half2float(scales[row * groups + group]);
  }
  sum = warp_sum(sum);
  if (lane == 0) y[row] = sum;
}

KERNEL int8_mat_vec(IN(I8x16, weights), IN(float, scales), IN(float4, x), OUT(float, y)) {
  const unsigned row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32, groups = x_len / 4;
  if (row >= (unsigned)y_len) return;
  float sum = 0.0f;
  for (unsigned group = lane; group < groups; group += 32) {
    const I8x16 packed = weights[row * groups + group];
#pragma unroll
    for (int at = 0; at < 4; at++) {
      const float4 four = x[4 * group + at];
      const float inputs[4]{four.x, four.y, four.z, four.w};
      for (int one = 0; one < 4; one++) sum += packed.bytes[4 * at + one] * inputs[one];
    }
  }
  sum = warp_sum(sum) * scales[row];
  if (lane == 0) y[row] = sum;
}

KERNEL rms_norm(IN(Bf16x8, rows), IN(Bf16x8, gains), OUT(Bf16x8, normalised)) {
  __shared__ float of_warps[32];
  const unsigned len = gains_len, first = blockIdx.x * len;
  float squares = 0.0f;
  for (unsigned at = threadIdx.x; at < len; at += blockDim.x) {
    const Bf16x8 values = rows[first + at];
    for (int pair = 0; pair < 4; pair++) {
      const float2 two = __bfloat1622float2(values.pairs[pair]);
      squares += two.x * two.x, squares += two.y * two.y;
    }
  }
  squares = warp_sum(squares);
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = squares;
  __syncthreads();
  squares = warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0.0f);
  const float scale = 1.0f / sqrtf(squares / (8 * len) + 1e-6f);
  for (unsigned at = threadIdx.x; at < len; at += blockDim.x) {
    Bf16x8 values = rows[first + at];
    const Bf16x8 own_gains = gains[at];
    for (int pair = 0; pair < 4; pair++) {
      const float2 two = __bfloat1622float2(values.pairs[pair]), gain = __bfloat1622float2(own_gains.pairs[pair]);
      values.pairs[pair] = __floats2bfloat162_rn(two.x * scale * gain.x, two.y * scale * gain.y);
    }
    normalised[first + at] = values;
  }
}

KERNEL swiglu(IN(Bf16x8, gates), IN(Bf16x8, ups), OUT(Bf16x8, result)) {
  INDEX(index, result);
  Bf16x8 values = gates[index];
  const Bf16x8 own_ups = ups[index];
  for (int pair = 0; pair < 4; pair++) {
    const float2 gate = __bfloat1622float2(values.pairs[pair]), up = __bfloat1622float2(own_ups.pairs[pair]);
    values.pairs[pair] = __floats2bfloat162_rn(gate.x / (1.0f + expf(-gate.x)) * up.x, gate.y / (1.0f + expf(-gate.y)) * up.y);
  }
  result[index] = values;
}

INLINE void warp_best(float &score, unsigned &token) {
  for (int step = 16; step > 0; step /= 2) {
    const float other = __shfl_xor_sync(~0u, score, step);
    const unsigned its_token = __shfl_xor_sync(~0u, token, step);
    if (other > score) score = other, token = its_token;
  }
}

KERNEL sample_tokens(IN(float, logits), float temperature, OUT(unsigned, tokens)) {
  __shared__ float scores[32];
  __shared__ unsigned winners[32];
  const unsigned vocabulary = (unsigned)logits_len / (unsigned)tokens_len, first = blockIdx.x * vocabulary;
  float best = -FLT_MAX;
  unsigned winner = 0;
  for (unsigned token = threadIdx.x; token < vocabulary; token += blockDim.x) {
    const float draw = ((mix(first + token) >> 9) + 0.5f) / 8388608.0f;
    const float score = logits[first + token] / temperature - logf(-logf(draw));
    if (score > best) best = score, winner = token;
  }
  warp_best(best, winner);
  if (threadIdx.x % 32 == 0) scores[threadIdx.x / 32] = best, winners[threadIdx.x / 32] = winner;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  best = threadIdx.x < blockDim.x / 32 ? scores[threadIdx.x] : -FLT_MAX, winner = winners[threadIdx.x];
  warp_best(best, winner);
  if (threadIdx.x == 0) tokens[blockIdx.x] = winner;
}
