KERNEL sparse_mat_vec(IN(unsigned, starts), IN(unsigned, columns), IN(float, values), IN(float, x), OUT(float, y)) {
  const unsigned row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  if (row >= (unsigned)y_len) return;
  float sum = 0.0f;
  for (int at = starts[row] + lane, end = starts[row + 1]; at < end; at += 32) sum += values[at] * x[columns[at]];
  sum = warp_sum(sum);
  if (lane == 0) y[row] = sum;
}

KERNEL sparse_mat_mat(IN(unsigned, starts), IN(unsigned, columns), IN(float, values), IN(float, dense), OUT(float, result)) {
  INDEX(index, result);
  float sum = 0.0f;
  for (int at = starts[index / 32], end = starts[index / 32 + 1]; at < end; at++) sum += values[at] * dense[columns[at] * 32 + index % 32];
  result[index] = sum;
}

KERNEL breadth_first(IN(unsigned, starts), IN(unsigned, neighbours), IN(unsigned, frontier), OUT(unsigned, parents)) {
  INDEX(vertex, parents);
  if (frontier[vertex / 32] >> vertex % 32 & 1) return;
  unsigned parent = ~0u;
  for (int at = starts[vertex], end = starts[vertex + 1]; at < end; at++) {
    const unsigned other = neighbours[at];
    if (frontier[other / 32] >> other % 32 & 1) {
      parent = other;
      break;
    }
  }
  parents[vertex] = parent;
}

KERNEL common_neighbours(IN(unsigned, starts), IN(unsigned, neighbours), OUT(unsigned, counts)) {
  INDEX(vertex, counts);
  const unsigned next = (vertex + 1) % (unsigned)counts_len;
  int left = starts[vertex], right = starts[next];
  const int left_end = starts[vertex + 1], right_end = starts[next + 1];
  unsigned count = 0;
  while (left < left_end && right < right_end) {
    const unsigned a = neighbours[left], b = neighbours[right];
    count += a == b;
    left += a <= b;
    right += a >= b;
  }
  counts[vertex] = count;
}
