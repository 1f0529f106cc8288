//! Casts of values and slices, including those that alignment or length forbids.

use bytemuck::{bytes_of, cast, cast_slice, cast_slice_mut, pod_read_unaligned, try_cast_slice};
use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let mut words = [input.u64(), input.u64(), input.u64(), input.u64()];
    cast_slice_mut::<_, u16>(&mut words)[input.below(16)] = 7;
    out.bytes(bytes_of(&words));
    out.put(cast::<_, [u32; 4]>(input.f32s::<4>()));
    let bytes = &cast_slice::<_, u8>(&words)[input.below(8)..];
    out.put(try_cast_slice::<_, u32>(bytes).ok());
    out.put(pod_read_unaligned::<u128>(&bytes[..16]));
    out.put(bytemuck::checked::try_cast::<u8, bool>(input.below(4) as u8).ok());
}

case!(run);
