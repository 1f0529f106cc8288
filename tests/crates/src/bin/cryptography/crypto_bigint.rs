//! Constant-time arithmetic, division and comparison.

use crates_test::{Input, Output, case};
use crypto_bigint::{NonZero, U256};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (a, b) = (U256::from_le_slice(input.take(32)), U256::from_le_slice(input.take(32)));
    let divisor = NonZero::new(b.shr(input.below(200) as u32) | U256::ONE).unwrap();
    let (quotient, remainder) = a.div_rem(&divisor);
    let results = [a.wrapping_add(&b), a.wrapping_sub(&b), a.wrapping_mul(&b), quotient, remainder];
    out.put(results.map(|value| value.to_words()));
    out.put(a.mul_mod(&b, &divisor).to_words());
    out.put(a.gcd(&b).to_words());
    out.put(a.invert_mod(&divisor).into_option().map(|inverse| inverse.to_words()));
    let sometimes_a = if input.below(2) == 0 { a } else { b };
    out.put([a == sometimes_a, a < b]);
    out.put(remainder.bit_width());
}

case!(run);
