struct Market { float spot, strike, rate, volatility; unsigned steps; };

// WyRand, which is what the crate fastrand has.
INLINE float wy_uniform(uint64_t &state) {
  state += 0x2d358dccaa6c78a5;
  const uint64_t other = state ^ 0x8bb84b93962eacc9;
  return (((unsigned)(state * other ^ __umul64hi(state, other)) >> 8) + 1) / 16777216.0f;
}

KERNEL monte_carlo(Market market, OUT(float, payoffs)) {
  INDEX(path, payoffs);
  const float step = 1.0f / market.steps, spread = market.volatility * sqrtf(step);
  const float drift = (market.rate - 0.5f * market.volatility * market.volatility) * step;
  uint64_t random = path;
  float price = market.spot, sum = 0.0f;
  for (unsigned at = 0; at < market.steps; at++) {
    const float size = sqrtf(-2.0f * logf(wy_uniform(random)));
    price *= expf(drift + spread * (size * cosf(6.28318531f * wy_uniform(random))));
    sum += price;
  }
  payoffs[path] = fmaxf(sum * step - market.strike, 0.0f) * expf(-market.rate);
}

KERNEL molecular_forces(IN(Vec3, positions), IN(unsigned, neighbours), float side, OUT(Vec3, forces)) {
  INDEX(atom, forces);
  const Vec3 own = positions[atom];
  Vec3 force{};
  for (int at = atom; at < (int)neighbours_len; at += (int)positions_len) {
    Vec3 apart = own - positions[neighbours[at]];
    apart = apart - Vec3{roundf(apart.x / side), roundf(apart.y / side), roundf(apart.z / side)} * side;
    const float squared = dot(apart, apart);
    if (squared > 0.0f && squared < 6.25f) {
      const float inverse = 1.0f / squared, sixth = inverse * inverse * inverse;
      force = force + apart * (24.0f * inverse * sixth * (2.0f * sixth - 1.0f));
    }
  }
  forces[atom] = force;
}

KERNEL nearest_centre(IN(Eight, points), IN(Eight, centres), OUT(unsigned, labels)) {
  INDEX(index, labels);
  const Eight point = points[index];
  float least = FLT_MAX;
  unsigned label = 0;
  for (int at = 0; at < (int)centres_len; at++) {
    float distance = 0.0f;
    for (int axis = 0; axis < 8; axis++) {
      const float apart = point.values[axis] - centres[at].values[axis];
      distance += apart * apart;
    }
    if (distance < least) least = distance, label = at;
  }
  labels[index] = label;
}
