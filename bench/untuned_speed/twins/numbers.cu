struct U256 { uint64_t limbs[4]; };

INLINE uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, uint64_t &carry) {
  const unsigned __int128 wide = (unsigned __int128)a * b + c + carry;
  carry = wide >> 64;
  return wide;
}

INLINE U256 montgomery_product(const U256 &a, const U256 &b) {
  constexpr uint64_t prime[4]{0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
  U256 sum{}, reduced;
#pragma unroll
  for (int digit = 0; digit < 4; digit++) {
    uint64_t top = 0, carry = 0;
    for (int at = 0; at < 4; at++) sum.limbs[at] = multiply_add(a.limbs[at], b.limbs[digit], sum.limbs[at], top);
    const uint64_t factor = sum.limbs[0] * 0x87d20782e4866389;
    multiply_add(factor, prime[0], sum.limbs[0], carry);
    for (int at = 1; at < 4; at++) sum.limbs[at - 1] = multiply_add(factor, prime[at], sum.limbs[at], carry);
    sum.limbs[3] = top + carry;
  }
  uint64_t borrow = 0;
  for (int at = 0; at < 4; at++) {
    const unsigned __int128 wide = (unsigned __int128)sum.limbs[at] - prime[at] - borrow;
    reduced.limbs[at] = wide, borrow = wide >> 127;
  }
  return borrow ? sum : reduced;
}

KERNEL field_powers(IN(U256, values), unsigned rounds, OUT(U256, powers)) {
  INDEX(index, powers);
  const U256 factor = values[index];
  U256 value = factor;
  for (unsigned round = 0; round < rounds; round++) value = montgomery_product(value, factor);
  powers[index] = value;
}

KERNEL fermat_test(IN(unsigned, numbers), OUT(unsigned, passes)) {
  INDEX(index, passes);
  const unsigned modulus = numbers[index];
  unsigned result = 1, base = 2;
  for (unsigned exponent = modulus - 1; exponent > 0; exponent /= 2) {
    if (exponent & 1) result = (uint64_t)result * base % modulus;
    base = (uint64_t)base * base % modulus;
  }
  passes[index] = result == 1;
}
