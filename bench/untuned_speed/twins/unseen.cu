KERNEL mandelbrot(size_t side, OUT(unsigned, steps)) {
  INDEX(index, steps);
  const unsigned width = side;
  const float2 c{2.5f * (index % width) / width - 2.0f, 2.5f * (index / width) / width - 1.25f};
  float2 z = c;
  unsigned count = 0;
  for (; count < 256 && z.x * z.x + z.y * z.y < 4.0f; count++) z = {z.x * z.x - z.y * z.y + c.x, z.x * z.y + z.y * z.x + c.y};
  steps[index] = count;
}

struct alignas(16) Sixteen { unsigned words[16]; };

INLINE void quarter_round(unsigned &a, unsigned &b, unsigned &c, unsigned &d) {
  a += b, d = __funnelshift_l(d ^ a, d ^ a, 16);
  c += d, b = __funnelshift_l(b ^ c, b ^ c, 12);
  a += b, d = __funnelshift_l(d ^ a, d ^ a, 8);
  c += d, b = __funnelshift_l(b ^ c, b ^ c, 7);
}

KERNEL chacha(IN(Sixteen, key), IN(Sixteen, plain), OUT(Sixteen, cipher)) {
  INDEX(index, cipher);
  Sixteen first = *key;
  first.words[12] = index;
  Sixteen state = first, block = plain[index];
  unsigned *x = state.words;
#pragma unroll
  for (int round = 0; round < 10; round++) {
    for (int at = 0; at < 4; at++) quarter_round(x[at], x[4 + at], x[8 + at], x[12 + at]);
    for (int at = 0; at < 4; at++) quarter_round(x[at], x[4 + (at + 1) % 4], x[8 + (at + 2) % 4], x[12 + (at + 3) % 4]);
  }
  for (int at = 0; at < 16; at++) block.words[at] ^= x[at] + first.words[at];
  cipher[index] = block;
}

KERNEL heat_step(IN(float, cells), size_t side, OUT(float, next)) {
  INDEX(index, next);
  const unsigned width = side, strides[3]{1, width, width * width};
  const unsigned row = index / width, place[3]{index % width, row % width, row / width};
  float around = 0.0f;
  for (int axis = 0; axis < 3; axis++) {
    if (place[axis] > 0) around += cells[index - strides[axis]];
    if (place[axis] + 1 < width) around += cells[index + strides[axis]];
  }
  next[index] = 0.4f * cells[index] + 0.1f * around;
}

struct alignas(16) Vertex { Vec3 position; uint8_t bones[4]; float weights[4]; };

KERNEL skinning(IN(Vertex, vertices), IN(float4, bones), OUT(Vec3, moved)) {
  INDEX(index, moved);
  const Vertex vertex = vertices[index];
  const auto by = [&](float4 row) { return dot({row.x, row.y, row.z}, vertex.position) + row.w; };
  Vec3 sum{};
  for (int at = 0; at < 4; at++) {
    const float4 *rows = bones + 3 * vertex.bones[at];
    sum = sum + Vec3{by(rows[0]), by(rows[1]), by(rows[2])} * vertex.weights[at];
  }
  moved[index] = sum;
}

INLINE unsigned letter(unsigned six) {
  return six < 26 ? 'A' + six : six < 52 ? 'a' + six - 26 : six < 62 ? '0' + six - 52 : six == 62 ? '+' : '/';
}

KERNEL base64(IN(uint8_t, bytes), OUT(unsigned, letters)) {
  INDEX(index, letters);
  const uint8_t *own = bytes + 3 * index;
  const unsigned bits = own[0] << 16 | own[1] << 8 | own[2];
  letters[index] = letter(bits >> 18) | letter(bits >> 12 & 63) << 8 | letter(bits >> 6 & 63) << 16 | letter(bits & 63) << 24;
}
