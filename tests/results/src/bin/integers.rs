//! Integer code that NVIDIA's assemblers get wrong, unless codegen keeps away from the form.

use std::fmt::Debug;

use cukiln::Error;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<T: Copy, F: Fn(T, T) -> i64 + Copy>(
        function: F,
        pairs: &[(T, T)],
        mut output: DisjointSlice<i64>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = function(pairs[i].0, pairs[i].1);
        }
    }
}

struct Cases {
    device: Device,
    wrong: Vec<String>,
}

impl Cases {
    /// Compares a function with the host's, on every pair of `values`.
    fn compare<T: Copy + Debug + 'static>(
        &mut self,
        name: &str,
        values: &[T],
        function: impl Fn(T, T) -> i64 + Copy + 'static,
    ) -> Result<(), Error> {
        let pairs: Vec<_> = values.iter().flat_map(|a| values.iter().map(|b| (*a, *b))).collect();
        let (input, mut output) = (self.device.upload(&pairs)?, self.device.zeros(pairs.len())?);
        let config = LaunchConfig::for_num_elems(pairs.len());
        kernels::load(&self.device)?.apply(config, function, &input, &mut output)?;
        let mut results = pairs.into_iter().zip(output.to_vec()?);
        if let Some(((a, b), found)) = results.find(|&((a, b), found)| function(a, b) != found) {
            self.wrong.push(format!("{name}({a:?}, {b:?}) is {found}, not {}", function(a, b)));
        }
        Ok(())
    }
}

#[inline(never)]
fn widened_at_least(a: i8, b: i16) -> bool {
    a as u32 >= b as u32
}

static COMPARISONS: [fn(i8, i16) -> bool; 2] = [|a, b| i16::from(a) < b, widened_at_least];

fn saturated_sum_by_case(a: u8, b: u8) -> i64 {
    match a.saturating_add(b) {
        0 => i64::from(a) * 3,
        1 | 3 | 255 => 127,
        2 => -165,
        4..=100 => b.into(),
        _ => -16,
    }
}

/// LLVM packs the array into an `i48`, and leaves a chain of shifts and sums of one value.
fn shifted_sum(a: u8, _: u8) -> i64 {
    let square = (a >> 3).checked_mul(a >> 3).unwrap_or(8);
    let mix = |sum: u64, byte: u8| sum.rotate_left(7).wrapping_add(byte.into());
    let [b, c, d, e, f, g]: [u8; 6] = std::array::from_fn(|_| square);
    mix(mix(mix(mix(mix(mix(1, b), c), d), e), f), g) as i64
}

#[repr(C, packed)]
struct Misaligned(u8, f32, f64);

/// Stores floats a byte at a time, and passes half of one.
fn float_pieces(a: i16, b: i16) -> i64 {
    #[inline(never)]
    fn halved(word: u32) -> u32 {
        word / 2
    }
    let (single, double) = (f32::from(a) / 3.0, f64::from(b) / 7.0);
    let stored = std::hint::black_box(Misaligned(0, single, double));
    let pieces =
        u64::from({ stored.1 }.to_bits() ^ halved(double.to_bits() as u32)) + u64::from(stored.0);
    (pieces ^ { stored.2 }.to_bits()) as i64
}

/// Passes, in one register, an enum whose second byte only one variant sets.
fn padded_enum(a: i32, b: i32) -> i64 {
    #[derive(Clone, Copy)]
    enum Padded {
        Word(i32),
        Short(i16),
        Flag(bool),
        Empty,
    }
    #[inline(never)]
    fn value(padded: Padded, depth: i32) -> i64 {
        let own = match padded {
            Padded::Word(word) => i64::from(word),
            Padded::Short(short) => i64::from(short),
            Padded::Flag(flag) => i64::from(flag),
            Padded::Empty => -1,
        };
        let next = match (own as i32).wrapping_add(depth) & 3 {
            _ if depth == 0 => return own,
            0 => Padded::Word(depth << 20),
            1 => Padded::Short(own as i16),
            2 => Padded::Flag(own > 3),
            _ => Padded::Empty,
        };
        value(next, depth - 1).rotate_left(7) ^ own
    }
    value(Padded::Word(a ^ b), b & 7)
}

/// SSE2 code that needs no x86 intrinsic reaches codegen as vectors.
fn in_lanes(a: i16, b: i16) -> i64 {
    use std::arch::x86_64::{_mm_cvtsi128_si32, _mm_min_epi16, _mm_set1_epi16, _mm_sub_epi16};
    // SAFETY: every x86-64 has SSE2.
    let lanes = unsafe {
        let negated = _mm_sub_epi16(_mm_set1_epi16(0), std::hint::black_box(_mm_set1_epi16(a)));
        _mm_cvtsi128_si32(_mm_min_epi16(negated, std::hint::black_box(_mm_set1_epi16(b))))
    };
    i64::from(lanes as i16) + i64::from(lanes >> 16 == i32::from(b))
}

/// Inline PTX gets each operand from a slot of its own.
fn moved(a: i16, _: i16) -> i64 {
    let mut copy = i32::from(a);
    if arch::is_gpu() {
        // SAFETY: it only copies a register.
        unsafe {
            ptx_asm!("mov.b32 %0, %1;", out("=r") copy, in("r") i32::from(a), needs_cc = 5.0)
        };
    }
    copy.into()
}

macro_rules! signs {
    ($cases:ident: $($ty:ty),*) => {$(
        let edges = [<$ty>::MIN, <$ty>::MIN + 1, <$ty>::MIN + 2, -3, -1, 0, 5, <$ty>::MAX];
        let name = |method| format!("{}::{method}", stringify!($ty));
        $cases.compare(&name("wrapping_neg"), &edges, |a, _| a.wrapping_neg().into())?;
        $cases.compare(&name("saturating_neg"), &edges, |a, _| a.saturating_neg().into())?;
        $cases.compare(&name("wrapping_abs"), &edges, |a, _| a.wrapping_abs().into())?;
        $cases.compare(&name("saturating_abs"), &edges, |a, _| a.saturating_abs().into())?;
        $cases.compare(&name("sign of abs"), &edges, |a, _| a.wrapping_abs().signum().into())?;
    )*};
}

fn main() -> Result<(), Error> {
    let mut cases = Cases { device: Device::from_env()?, wrong: Vec::new() };
    signs!(cases: i8, i16, i32, i64);

    let bytes: Vec<_> = (0..=u8::MAX).collect();
    cases.compare("is saturated", &bytes, |a, b| {
        let sum = a.saturating_add(b);
        i64::from(if sum == u8::MAX { 77 } else { !sum }) + (i64::from(sum) << 8)
    })?;
    cases.compare("saturated sum by case", &bytes, saturated_sum_by_case)?;
    cases.compare("shifted sum", &bytes, shifted_sum)?;

    let words = [i32::MIN, -0x80_0000, -9, -1, 0, 4, 0x7f_0000, 0x81_0000, i32::MAX];
    cases.compare("the greatest of three", &words, |a, b| {
        let negated = std::hint::black_box(b).wrapping_neg();
        i64::from(a.wrapping_abs().max(b)) ^ i64::from(a.max(negated).max(b >> 1)) << 32
    })?;
    cases.compare("an extended byte as a float", &words, |a, b| {
        (((a ^ b) >> 16) as i8 as u32 as f32).to_bits().into()
    })?;

    cases.compare("an enum's padding", &words, padded_enum)?;

    let shorts = [i16::MIN, -129, -3, -1, 0, 5, 128, i16::MAX];
    cases.compare("pieces of floats", &shorts, float_pieces)?;
    cases.compare("a float's bits as a count", &shorts, |a, b| {
        i64::from(a).cast_unsigned().unbounded_shr(f32::from(b).to_bits()).cast_signed()
    })?;
    cases.compare("a comparison as a float", &shorts, |a, b| {
        let mut local = [b; 16];
        let (from, to) = (a as usize % 8, b as usize % 16);
        local.iter_mut().take(to).skip(from).for_each(|it| *it = a);
        i64::from(f32::from(a > b).to_bits()) + i64::from(std::hint::black_box(local)[7] == 1)
    })?;
    cases.compare("16-bit lanes", &shorts, in_lanes)?;
    cases.compare("a product or a byte", &shorts, |a, b| {
        let (product, byte) = (a.wrapping_mul(b), i16::from(a as i8));
        (if b & 1 == 0 { product } else { byte }).cast_unsigned().into()
    })?;
    cases.compare("inline PTX", &shorts, moved)?;
    cases.compare("i8 argument", &shorts, |a, b| widened_at_least(a as i8, b).into())?;
    cases.compare("i8 argument through a pointer", &shorts, |a, b| {
        COMPARISONS[b as usize & 1](a as i8, b).into()
    })?;

    for byte in [i8::MIN, -1, 0, i8::MAX] {
        let compare = move |a: i16, _| (byte as u32 >= a as u32).into();
        cases.compare("i8 argument of a kernel", &shorts, compare)?;
    }

    assert!(cases.wrong.is_empty(), "{}", cases.wrong.join("\n"));
    Ok(())
}
