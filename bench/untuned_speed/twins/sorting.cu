KERNEL bitonic_sort(IN(unsigned, keys), OUT(unsigned, sorted)) {
  __shared__ unsigned tile[1024];
  const unsigned own = threadIdx.x, first = blockIdx.x * 1024 + own;
  tile[own] = keys[first];
  tile[own + 512] = keys[first + 512];
  for (unsigned size = 2; size <= 1024; size *= 2) {
    for (unsigned stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      const unsigned low = 2 * own - (own & (stride - 1)), a = tile[low], b = tile[low + stride];
      if ((a > b) == ((low & size) == 0)) tile[low] = b, tile[low + stride] = a;
    }
  }
  __syncthreads();
  sorted[first] = tile[own];
  sorted[first + 512] = tile[own + 512];
}

struct Eight { float values[8]; };

KERNEL least_eight(IN(float, matrix), OUT(Eight, least)) {
  INDEX(col, least);
  Eight best;
  for (float &kept : best.values) kept = FLT_MAX;
  for (int at = col; at < (int)matrix_len; at += (int)least_len) {
    float value = matrix[at];
    for (float &kept : best.values) {
      const float old = kept;
      if (value < old) kept = value, value = old;
    }
  }
  least[col] = best;
}

KERNEL binary_search(IN(unsigned, sorted), IN(unsigned, queries), OUT(unsigned, places)) {
  INDEX(index, places);
  const unsigned query = queries[index];
  unsigned base = 0;
  for (unsigned size = sorted_len; size > 1; size -= size / 2) {
    if (sorted[base + size / 2] < query) base += size / 2;
  }
  places[index] = base + (sorted[base] < query);
}
