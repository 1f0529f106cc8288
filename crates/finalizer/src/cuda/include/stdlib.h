// glibc's has these names, and code that was written for nvcc uses them.
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
using ::abs; using ::free; using ::labs; using ::llabs; using ::malloc; using ::size_t;
}
