KERNEL fft(IN(float2, signal), OUT(float2, spectra)) {
  __shared__ float2 points[1024];
  const unsigned own = threadIdx.x, start = blockIdx.x * 1024 + own;
  float2 a = signal[start], b = signal[start + 512];
  for (unsigned span = 1; span < 1024; span *= 2) {
    const unsigned turn = own & (span - 1), first = 2 * own - turn;
    float re, im;
    sincosf(-3.14159265f * turn / span, &im, &re);
    const float2 turned{b.x * re - b.y * im, b.x * im + b.y * re};
    points[first] = {a.x + turned.x, a.y + turned.y};
    points[first + span] = {a.x - turned.x, a.y - turned.y};
    __syncthreads();
    a = points[own], b = points[own + 512];
    __syncthreads();
  }
  spectra[start] = points[own];
  spectra[start + 512] = points[own + 512];
}

KERNEL fir_filter(IN(float, signal), IN(float, taps), OUT(float, filtered)) {
  INDEX(index, filtered);
  float sum = 0.0f;
  for (int at = 0, count = min((int)taps_len, (int)(signal_len - index)); at < count; at++) sum += signal[(int)index + at] * taps[at];
  filtered[index] = sum;
}
