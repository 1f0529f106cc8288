//! What the tester and its generated programs share. Each of those has this file as a library.

use std::io::Write;
use std::num::NonZero;

/// How many threads run each kernel.
pub const THREADS: usize = 1024;
/// How many of them are in a block.
pub const BLOCK: usize = 64;
/// How many values a thread reports.
pub const SLOTS: usize = 10;
/// A loop count that is the same in all threads, and that the compiler cannot see.
pub const STEPS: usize = 7;

/// What one thread reports.
pub type Output = [u64; SLOTS];

/// One thread's own inputs.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Input {
    /// Kernels cast these to each integer type.
    pub ints: [u128; 6],
    /// With zeros, subnormals, infinities and NaNs among them.
    pub f64s: [f64; 4],
    /// Likewise.
    pub f32s: [f32; 4],
}

/// An element that loads in one 16-byte instruction.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Quad(pub [u32; 4]);

/// The slices that every kernel takes. Their lengths leave some threads' indices out of bounds.
pub struct Data {
    /// One for each thread.
    pub inputs: Vec<Input>,
    /// Random.
    pub words: Vec<u32>,
    /// Random.
    pub bytes: Vec<u8>,
    /// Random.
    pub quads: Vec<Quad>,
}

/// SplitMix64. Generated programs have no other generator at hand.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, end: u32) -> u32 {
        (self.next() % u64::from(end)) as u32
    }

    /// Most lie near an edge of one of the integer types.
    fn integer(&mut self) -> u128 {
        let any = u128::from(self.next()) << 64 | u128::from(self.next());
        let (sign_bit, step) = (1u128 << ((8 << self.below(5)) - 1), u128::from(self.below(3)));
        let magnitude = match self.below(8) {
            0 => step,
            1 | 2 => sign_bit - 1 + step,
            3 => any % 300,
            4 => any >> self.below(128),
            5 => 1 << self.below(128),
            _ => any,
        };
        if self.below(3) == 0 { magnitude.wrapping_neg() } else { magnitude }
    }

    fn float(&mut self) -> f64 {
        let near_a_tie = [0.5, 0.5f64.next_down(), 0.5f32.next_down().into(), 1.5, 2.5, 255.5];
        let extreme = [0.0, 3e-42, 2e-320, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
        let magnitude = match self.below(7) {
            0 => near_a_tie[self.below(6) as usize],
            1 => extreme[self.below(7) as usize],
            2 => self.integer() as f64,
            3 | 4 => f64::from(self.below(5000)) / 16.0,
            5 => f32::from_bits(self.next() as u32).into(),
            _ => f64::from_bits(self.next()).quiet(),
        };
        if self.below(3) == 0 { -magnitude } else { magnitude }
    }
}

impl Default for Data {
    fn default() -> Self {
        let mut random = Random(0);
        let mut input = |_| Input {
            ints: std::array::from_fn(|_| random.integer()),
            f64s: std::array::from_fn(|_| random.float()),
            f32s: std::array::from_fn(|_| random.float() as f32),
        };
        Self {
            inputs: (0..THREADS).map(&mut input).collect(),
            words: (0..777).map(|_| random.next() as u32).collect(),
            bytes: (0..259).map(|_| random.next() as u8).collect(),
            quads: (0..300).map(|_| Quad([(); 4].map(|()| random.next() as u32))).collect(),
        }
    }
}

/// A generated function: one thread's work, given its index in the launch and in its block.
pub type Thread = fn(&Input, &[u32], &[u8], &[Quad], [usize; 3], &mut Output);

impl Data {
    /// Calls a function for each thread. One that panics reports zeros.
    pub fn on_host(&self, function: Thread) -> Vec<Output> {
        let run = |(index, input)| {
            let (mut output, place) = (Output::default(), [index, index % BLOCK, STEPS]);
            function(input, &self.words, &self.bytes, &self.quads, place, &mut output);
            output
        };
        let threads = self.inputs.iter().enumerate();
        threads.map(|thread| std::panic::catch_unwind(|| run(thread)).unwrap_or_default()).collect()
    }
}

/// Hands one kernel's outputs to the tester.
pub fn report(outputs: &[Output]) {
    let bytes: Vec<_> = outputs.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    std::io::stdout().write_all(&bytes).expect("the tester reads this");
}

/// Combines two digests. It is simple enough for compilers to fold into what surrounds it.
#[inline]
pub fn mix(state: u64, value: u64) -> u64 {
    state.rotate_left(9).wrapping_add(value)
}

/// Hides what Rust leaves open about a NaN.
pub trait Float {
    /// A number in place of a NaN, whose sign and payload arithmetic may choose freely.
    fn tame(self) -> Self;
    /// A quiet NaN in place of any, as `min` and `max` may treat a signalling one either way.
    fn quiet(self) -> Self;
}

/// A value as one slot.
pub trait Digest {
    /// Equal for values that Rust calls the same result.
    fn digest(self) -> u64;
}

macro_rules! floats {
    ($($ty:ident)*) => {$(
        impl Float for $ty {
            #[inline]
            fn tame(self) -> Self {
                if self.is_nan() { 1.25 } else { self }
            }

            #[inline]
            fn quiet(self) -> Self {
                if self.is_nan() { $ty::NAN } else { self }
            }
        }
    )*};
}

floats!(f32 f64);

macro_rules! digests {
    ($($($ty:ty),+: |$value:ident| $digest:expr;)*) => {$($(
        impl Digest for $ty {
            #[inline]
            fn digest(self) -> u64 {
                let $value = self;
                $digest
            }
        }
    )+)*};
}

digests! {
    bool, char, u8, u16, u32, usize, i8, i16, i32, i64, isize: |value| value as u64;
    u64: |value| value;
    u128, i128: |value| mix((value >> 64) as u64, value as u64);
    f32: |value| if value.is_nan() { u64::MAX } else { value.to_bits().into() };
    f64: |value| if value.is_nan() { u64::MAX } else { value.to_bits() };
    Quad: |value| value.0.digest();
    NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<u128>, NonZero<usize>,
    NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<i64>, NonZero<i128>, NonZero<isize>:
        |value| value.get().digest();
}

impl<T: Digest> Digest for Option<T> {
    #[inline]
    fn digest(self) -> u64 {
        match self {
            Some(value) => mix(5, value.digest()),
            None => 99,
        }
    }
}

impl<T: Digest + Copy, const N: usize> Digest for [T; N] {
    #[inline]
    fn digest(self) -> u64 {
        let (mut state, mut index) = (1, 0);
        while index < N {
            (state, index) = (mix(state, self[index].digest()), index + 1);
        }
        state
    }
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    #[inline]
    fn digest(self) -> u64 {
        mix(self.0.digest(), self.1.digest())
    }
}

impl<A: Digest, B: Digest, C: Digest> Digest for (A, B, C) {
    #[inline]
    fn digest(self) -> u64 {
        mix((self.0, self.1).digest(), self.2.digest())
    }
}
