//! Signed and unsigned arithmetic of fixed width.

use bnum::types::{I256, U512};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [a, b] = [(); 2].map(|()| U512::from_le_slice(input.take(64)).unwrap());
    let divisor = b >> input.below(400) as u32;
    let results =
        [a.wrapping_add(b), a.wrapping_mul(b), a / divisor, a % divisor, a.rotate_left(77)];
    out.put(results.map(|value| value.to_le_bytes()));
    out.put([divisor.leading_zeros(), divisor.ilog10(), a.count_ones()]);
    let [c, d] = [32, 12].map(|len| I256::from_le_slice(input.take(len)).unwrap());
    out.put([c.div_euclid(d), d.wrapping_pow(5), c.saturating_mul(d)].map(|x| x.to_le_bytes()));
    out.put([c < d, a < b]);
}

case!(run);
