//! Both Mersenne Twisters, in some threads past a refill of the state.

use crates_test::{Input, Output, case};
use rand_mt::{Mt, Mt64};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut rng = Mt::new(input.u32());
    out.put((0..input.below(1300)).fold(0, |sum, _| sum ^ rng.next_u32()));
    let (mut rng, mut bytes) = (Mt64::new_with_key([input.u64(), input.u64()]), [0; 50]);
    rng.fill_bytes(&mut bytes[..input.below(50)]);
    out.bytes(&bytes);
}

case!(run);
