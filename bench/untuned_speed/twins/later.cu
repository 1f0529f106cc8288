struct alignas(16) Contract { float spot, strike, years; unsigned is_put; };

INLINE float normal_cdf(float x) {
  const float t = 1.0f / (1.0f + 0.2316419f * fabsf(x));
  const float series = ((((1.3302744f * t - 1.821256f) * t + 1.7814779f) * t - 0.35656378f) * t + 0.31938153f) * t;
  const float tail = 0.3989423f * expf(-0.5f * x * x) * series;
  return x > 0.0f ? 1.0f - tail : tail;
}

KERNEL black_scholes(IN(Contract, contracts), OUT(float, prices)) {
  INDEX(index, prices);
  const Contract it = contracts[index];
  const float rate = 0.02f, spread = 0.3f * sqrtf(it.years);
  const float high = (logf(it.spot / it.strike) + rate * it.years) / spread + 0.5f * spread;
  const float owed = it.strike * expf(-rate * it.years);
  const float call = it.spot * normal_cdf(high) - owed * normal_cdf(high - spread);
  prices[index] = it.is_put ? call - it.spot + owed : call;
}

KERNEL rotate_image(IN(float, pixels), size_t wide_side, OUT(float, rotated)) {
  INDEX(index, rotated);
  const unsigned side = wide_side;
  const float middle = side / 2.0f, dx = index % side - middle, dy = index / side - middle;
  const float x = middle + 0.96f * dx - 0.28f * dy, y = middle + 0.28f * dx + 0.96f * dy;
  const float left = floorf(x), top = floorf(y);
  const auto pixel = [&](unsigned x, unsigned y) { return x < side && y < side ? pixels[y * side + x] : 0.0f; };
  const auto row = [&](int y) {
    const float a = pixel((int)left, y), b = pixel((int)left + 1, y);
    return a + (b - a) * (x - left);
  };
  const float above = row((int)top), below = row((int)top + 1);
  rotated[index] = above + (below - above) * (y - top);
}

KERNEL game_of_life(IN(uint8_t, cells), size_t wide_side, OUT(uint8_t, next)) {
  INDEX(index, next);
  const unsigned side = wide_side, x = index % side, y = index / side;
  const unsigned rows[]{y ? y - 1 : side - 1, y, y + 1 == side ? 0 : y + 1};
  const unsigned columns[]{x ? x - 1 : side - 1, x, x + 1 == side ? 0 : x + 1};
  unsigned alive = 0;
  for (unsigned row : rows)
    for (unsigned column : columns) alive += cells[row * side + column];
  next[index] = alive == 3 || (alive == 4 && cells[index] == 1);
}

KERNEL crc32(IN(unsigned, words), IN(unsigned, table), OUT(unsigned, sums)) {
  INDEX(index, sums);
  const unsigned per_message = (unsigned)words_len / (unsigned)sums_len;
  const unsigned *message = words + index * per_message;
  unsigned crc = ~0u;
  for (int at = 0; at < (int)per_message; at++) {
    const unsigned word = message[at];
    for (int shift = 0; shift < 32; shift += 8) crc = table[(crc ^ word >> shift) & 255] ^ crc >> 8;
  }
  sums[index] = ~crc;
}

struct Attacks { unsigned columns, rising, falling; };
INLINE unsigned free_of(Attacks it) { return ~(it.columns | it.rising | it.falling) & 4095; }
INLINE Attacks after(Attacks it, unsigned queen) {
  return {it.columns | queen, (it.rising | queen) << 1, (it.falling | queen) >> 1};
}

KERNEL count_queens(OUT(unsigned, counts)) {
  INDEX(index, counts);
  Attacks start{};
  unsigned digits = index;
  for (int row = 0; row < 5; row++, digits /= 12) {
    const unsigned queen = 1u << digits % 12;
    if (!(free_of(start) & queen)) return;
    start = after(start, queen);
  }
  struct { Attacks attacks; unsigned untried; } stack[7];
  stack[0] = {start, free_of(start)};
  int depth = 1;
  unsigned found = 0;
  while (depth > 0) {
    auto &top = stack[depth - 1];
    const unsigned queen = top.untried & -top.untried;
    top.untried ^= queen;
    if (!queen) {
      depth--;
    } else if (depth == 7) {
      found++;
    } else {
      const Attacks next = after(top.attacks, queen);
      stack[depth++] = {next, free_of(next)};
    }
  }
  counts[index] = found;
}
