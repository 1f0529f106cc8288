//! Calls in each of the host's ABIs, direct and through pointers, with every way to pass a value.

// Both ends of each call are Rust.
#![allow(improper_ctypes_definitions)]

use std::arch::x86_64::__m128i;
use std::hint::black_box;
use std::mem::transmute;

use cukiln::Error;
use cukiln::prelude::*;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn call_all(mut output: DisjointSlice<[u64; NAMES.len()]>) {
        let index = thread::index_1d();
        let seed = index.get() as u32;
        if let Some(out) = output.get_mut(index) {
            *out = digests(seed);
        }
    }
}

/// A value that a seed fills, and whose every field shows in its digest.
trait Sample: Copy {
    fn new(seed: u32) -> Self;
    fn digest(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Sample for $ty {
            fn new(seed: u32) -> Self {
                (i128::from(seed.wrapping_mul(0x9e37_79b9).cast_signed()) * ((1 << 70) + 1)) as Self
            }
            fn digest(self) -> u64 {
                (self as i128 % 0xffff_ffff_ffff_fffb) as u64
            }
        }
    )*};
}
numbers!(i8, u8, i16, u32, u64, i128, f32, f64);

impl<T: Sample, const N: usize> Sample for [T; N] {
    fn new(seed: u32) -> Self {
        std::array::from_fn(|index| T::new(seed + index as u32))
    }
    fn digest(self) -> u64 {
        self.into_iter().fold(0, |sum, item| sum.rotate_left(7) ^ item.digest())
    }
}

impl Sample for __m128i {
    fn new(seed: u32) -> Self {
        // SAFETY: both types are 16 bytes, with any value valid.
        unsafe { transmute(<[u32; 4]>::new(seed)) }
    }
    fn digest(self) -> u64 {
        // SAFETY: as above.
        unsafe { transmute::<Self, [u32; 4]>(self) }.digest()
    }
}

macro_rules! pairs {
    ($($name:ident: $($repr:meta),*;)*) => {$(
        #[derive(Clone, Copy)]
        #[repr($($repr),*)]
        struct $name<A, B>(A, B);

        impl<A: Sample, B: Sample> Sample for $name<A, B> {
            fn new(seed: u32) -> Self {
                Self(A::new(seed), B::new(seed + 99))
            }
            fn digest(self) -> u64 {
                self.0.digest().rotate_left(9) ^ self.1.digest()
            }
        }
    )*};
}
pairs!(Pair: C; Packed: C, packed; Aligned: C, align(64););

macro_rules! conventions {
    ($($name:ident: $abi:literal,)*) => {$(
        fn $name<T: Sample>(seed: u32) -> u64 {
            /// Writes to its own copy. The last arguments are past the host's registers.
            #[inline(never)]
            extern $abi fn mix<T: Sample>(mut a: T, seed: u32, b: T, c: T, d: T, e: T) -> T {
                let sum = [a, b, c, d, e].digest() as u32 >> 1;
                *black_box(&mut a) = T::new(sum ^ seed);
                a
            }
            let (kept, other) = (T::new(seed), T::new(seed + 1));
            let direct = mix(kept, seed, other, kept, other, kept);
            let pointer: extern $abi fn(T, u32, T, T, T, T) -> T = black_box(mix);
            [pointer(kept, seed, direct, other, kept, direct), direct, kept].digest()
        }
    )*};
}
conventions!(c: "C", c_unwind: "C-unwind", sysv64: "sysv64", win64: "win64", efiapi: "efiapi",);

/// All cases share a kernel, as ptxas assembles each function whose address is taken once for every
/// kernel that calls through a pointer.
macro_rules! cases {
    ($($convention:ident: $($ty:ty),*;)*) => {
        const NAMES: &[&str] = &[$($(stringify!($convention $ty),)*)*];

        fn digests(seed: u32) -> [u64; NAMES.len()] {
            [$($($convention::<$ty>(seed),)*)*]
        }
    };
}
cases! {
    c: i8, i128, [u8; 3], [u8; 7], [i16; 5], [f32; 2], [f32; 3], [u32; 8], [u8; 17], __m128i;
    c: Pair<f64, i8>, Pair<u8, i128>, Packed<u8, u64>, Aligned<u8, u32>;
    c_unwind: [u64; 3];
    sysv64: Pair<u64, u64>;
    win64: i16, i128, [u8; 3], [f32; 2], [u64; 3], __m128i;
    efiapi: [u64; 3];
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let mut output = device.zeros(64)?;
    kernels::load(&device)?.call_all(LaunchConfig::linear(1, 64), &mut output)?;
    for (seed, found) in (0..).zip(output.to_vec()?) {
        for ((name, found), expected) in NAMES.iter().zip(found).zip(digests(seed)) {
            assert_eq!(found, expected, "{name} with seed {seed}");
        }
    }
    Ok(())
}
