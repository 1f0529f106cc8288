//! 256-bit arithmetic, plain and modular.

use crates_test::{Input, Output, case};
use ruint::aliases::U256;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [a, b, c] = [(); 3].map(|()| U256::from_le_bytes(input.array::<32>()));
    let modulus = (c >> input.below(200)) | U256::from(1);
    let (quotient, remainder) = a.div_rem(modulus);
    let plain = [a.wrapping_add(b), a.wrapping_mul(b), quotient, remainder, a.gcd(b)];
    out.put(plain.map(U256::into_limbs));
    let modular = [a.mul_mod(b, modulus), a.pow_mod(U256::from(input.u32()), modulus)];
    out.put(modular.map(U256::into_limbs));
    out.put(a.inv_mod(modulus).map(U256::into_limbs));
    out.put(modulus.leading_zeros());
    out.put([a < b, a == b]);
}

case!(run);
