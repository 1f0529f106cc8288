template <class T> INLINE T near(const T *pixels, int side, int x, int y) {
  return pixels[min(max(y, 0), side - 1) * side + min(max(x, 0), side - 1)];
}

KERNEL gaussian_blur(IN(uchar4, pixels), size_t side, OUT(uchar4, blurred)) {
  INDEX(index, blurred);
  constexpr unsigned weights[5]{1, 4, 6, 4, 1};
  const int x = index % (unsigned)side, y = index / (unsigned)side;
  uint4 sums{128, 128, 128, 128};
#pragma unroll
  for (int at = 0; at < 25; at++) {
    const uchar4 pixel = near(pixels, side, x + at % 5 - 2, y + at / 5 - 2);
    const unsigned weight = weights[at % 5] * weights[at / 5];
    sums.x += weight * pixel.x, sums.y += weight * pixel.y, sums.z += weight * pixel.z, sums.w += weight * pixel.w;
  }
  blurred[index] = make_uchar4(sums.x / 256, sums.y / 256, sums.z / 256, sums.w / 256);
}

KERNEL median_filter(IN(uint16_t, pixels), size_t side, OUT(uint16_t, medians)) {
  INDEX(index, medians);
  const int x = index % (unsigned)side, y = index / (unsigned)side;
  unsigned window[9];
  for (int at = 0; at < 9; at++) window[at] = near(pixels, side, x + at % 3 - 1, y + at / 3 - 1);
  for (int low = 0; low < 5; low++) {
    for (int high = low + 1; high < 9; high++) {
      const unsigned a = window[low], b = window[high];
      window[low] = min(a, b), window[high] = max(a, b);
    }
  }
  medians[index] = window[4];
}
