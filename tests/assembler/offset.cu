// Stores where dynamic shared memory starts, modulo its alignment, after a static variable.
extern "C" __global__ void offset(unsigned *out) {
  __shared__ volatile unsigned count;
  extern __shared__ __align__(256) char dynamic[];
  count = 0;
  char *volatile start = dynamic;
  *out = count + (unsigned long long)start % 256;
}
