// A C program that launches a Rust kernel through a static library.

#include <stdint.h>
#include <stdio.h>

int64_t sum_of_squares(uint32_t count);

int main(void) {
  const int64_t sum = sum_of_squares(10);
  printf("the sum is %lld\n", (long long)sum);
  return sum != 285;
}
