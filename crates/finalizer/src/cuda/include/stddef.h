// It defines `offsetof`.
#include <cuda/std/cstddef>

namespace std {
using ::ptrdiff_t; using ::size_t;
using nullptr_t = decltype(nullptr);
}
