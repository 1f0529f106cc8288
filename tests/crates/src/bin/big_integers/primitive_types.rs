//! 256-bit arithmetic, and products of 512 bits.

use crates_test::{Input, Output, case};
use primitive_types::{U256, U512};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [a, b] = [(); 2].map(|()| U256::from_big_endian(input.take(32)));
    let divisor = (b >> input.below(250)) | U256::one();
    let (quotient, remainder) = a.div_mod(divisor);
    let power = a.overflowing_pow(input.below(20).into()).0;
    out.put([a.overflowing_add(b).0, quotient, remainder, power, a.integer_sqrt()].map(|x| x.0));
    out.put((a.full_mul(b) % U512::from(divisor)).0);
    out.put(a.checked_sub(b).map(|difference| difference.to_big_endian()));
    let digits = input.array::<60>().map(|byte| b'0' + byte % 10);
    out.put(U256::from_dec_str(str::from_utf8(&digits).unwrap()).ok().map(|x| x.0));
}

case!(run);
