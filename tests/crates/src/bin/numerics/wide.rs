//! Float and integer lanes. Its sines and exponentials are its own, so must be exact.

use crates_test::{Input, Output, case};
use wide::{f32x4, f32x8, f64x2, i16x8, i32x4, u8x16};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (a, b) = (f32x8::from(input.f32s::<8>()), f32x8::from(input.f32s::<8>()));
    let less = a.simd_lt(b);
    let floats = [a * b + a, a / b, a.min(b), a.abs().sqrt(), a.round(), less.select(a, -b)];
    out.put(floats.map(|lanes| lanes.to_array()));
    out.put([a.sin(), b.exp(), a.abs().ln()].map(|lanes| lanes.to_array()));
    out.put(a.reduce_add());
    out.put(less.to_bitmask());
    out.put(f32x4::from(input.f32s::<4>()).round_int().to_array());
    out.put(f64x2::from(input.f64s::<2>()).max(f64x2::splat(0.5)).to_array());

    let mut words = || i32x4::from(std::array::from_fn::<_, 4, _>(|_| input.u32() as i32));
    let (c, d) = (words(), words());
    out.put([c * d, c.max(d), (c >> 3) ^ d, c.abs()].map(|lanes: i32x4| lanes.to_array()));
    let halves = i16x8::from(std::array::from_fn::<_, 8, _>(|_| input.u32() as i16));
    out.put(halves.saturating_add(halves).to_array());
    let (e, f) = (u8x16::from(input.array::<16>()), u8x16::from(input.array::<16>()));
    out.put([e.saturating_sub(f), e.min(f)].map(|lanes| lanes.to_array()));
}

case!(run);
