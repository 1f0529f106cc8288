enum Material : unsigned { DIFFUSE, MIRROR, LIGHT };
struct alignas(16) Sphere { Vec3 centre; float radius; Material material; Vec3 colour; };
struct alignas(16) Node { Vec3 low; unsigned first; Vec3 high; unsigned count; };

INLINE int nearest(Vec3 origin, Vec3 direction, const Node *nodes, const Sphere *spheres, float &limit) {
  const Vec3 inverse{1.0f / direction.x, 1.0f / direction.y, 1.0f / direction.z};
  unsigned stack[32];
  int depth = 1, found = -1;
  stack[0] = 0;
  limit = FLT_MAX;
  while (depth > 0) {
    const Node node = nodes[stack[--depth]];
    const Vec3 a = (node.low - origin) * inverse, b = (node.high - origin) * inverse;
    const float near = fmaxf(fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fminf(a.z, b.z)), 0.0f);
    const float far = fminf(fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z)), limit);
    if (!(near <= far)) continue;
    if (node.count == 0) {
      stack[depth++] = node.first + 1;
      stack[depth++] = node.first;
      continue;
    }
    for (unsigned at = node.first; at < node.first + node.count; at++) {
      const Vec3 offset = origin - spheres[at].centre;
      const float along = dot(offset, direction), radius = spheres[at].radius;
      const float discriminant = along * along - dot(offset, offset) + radius * radius;
      if (discriminant < 0.0f) continue;
      const float distance = -along - sqrtf(discriminant);
      if (distance > 1e-3f && distance < limit) limit = distance, found = at;
    }
  }
  return found;
}

INLINE float uniform(unsigned &state) {
  state = state * 747796405u + 2891336453u;
  const unsigned word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
  return (((word >> 22) ^ word) >> 8) / 16777216.0f;
}

INLINE Vec3 through_pixel(unsigned index, unsigned side) {
  return normalised({(index % side + 0.5f) / side - 0.5f, (index / side + 0.5f) / side - 0.5f, 1.0f});
}

KERNEL path_tracer(IN(Node, nodes), IN(Sphere, spheres), size_t side, OUT(Vec3, image)) {
  INDEX(pixel, image);
  Vec3 light{};
  unsigned random = pixel;
  for (int sample = 0; sample < 4; sample++) {
    Vec3 origin{0.0f, 0.0f, -2.5f}, direction = through_pixel(pixel, side), tint{0.25f, 0.25f, 0.25f};
    for (int bounce = 0; bounce < 4; bounce++) {
      float distance;
      const int found = nearest(origin, direction, nodes, spheres, distance);
      if (found < 0) {
        light = light + tint * (0.5f + 0.5f * direction.y);
        break;
      }
      const Sphere sphere = spheres[found];
      origin = origin + direction * distance;
      const Vec3 normal = (origin - sphere.centre) * (1.0f / sphere.radius);
      if (sphere.material == LIGHT) {
        light = light + tint * sphere.colour;
        break;
      }
      if (sphere.material == MIRROR) {
        direction = direction - normal * (2.0f * dot(direction, normal));
      } else {
        direction = normal + Vec3{uniform(random) - 0.5f, uniform(random) - 0.5f, uniform(random) - 0.5f};
      }
      direction = normalised(direction);
      tint = tint * sphere.colour;
    }
  }
  image[pixel] = light;
}

enum Form : unsigned { BALL, CUBE, RING };
struct Solid { Form form; Vec3 centre; float size; };

INLINE float distance_to(const Solid &solid, Vec3 point) {
  const Vec3 apart = point - solid.centre;
  const float size = solid.size;
  if (solid.form == BALL) return sqrtf(dot(apart, apart)) - size;
  if (solid.form == CUBE) {
    const Vec3 beyond{fmaxf(fabsf(apart.x) - size, 0.0f), fmaxf(fabsf(apart.y) - size, 0.0f), fmaxf(fabsf(apart.z) - size, 0.0f)};
    return sqrtf(dot(beyond, beyond));
  }
  const float across = sqrtf(apart.x * apart.x + apart.y * apart.y) - size;
  return sqrtf(across * across + apart.z * apart.z) - 0.25f * size;
}

KERNEL ray_marcher(IN(Solid, solids), size_t side, OUT(float, depths)) {
  INDEX(pixel, depths);
  const Vec3 direction = through_pixel(pixel, side);
  float depth = 0.0f;
  for (int round = 0; round < 64; round++) {
    const Vec3 point = Vec3{0.0f, 0.0f, -2.5f} + direction * depth;
    float step = FLT_MAX;
    for (int at = 0; at < (int)solids_len; at++) step = fminf(step, distance_to(solids[at], point));
    depth += step;
    if (step < 1e-3f || depth > 5.0f) break;
  }
  depths[pixel] = fminf(depth, 5.0f);
}
