//! Calls of device code that is not Rust: inline PTX and `#[device]` extern functions.
//!
//! Operands pass through memory, which LLVM's SROA turns back into registers.

use std::mem::MaybeUninit;

use crate::cpu;

/// Codegen replaces each call with the PTX that `request` describes.
///
/// # Safety
///
/// `request` must be a literal from `ptx_asm!`, and `lengths` a constant with each operand's
/// [`Fits::LEN`]. `slots` must hold each one's address.
#[inline(never)]
pub unsafe fn inline_ptx(request: &'static str, lengths: &'static [u32], slots: *const *mut u8) {
    let _ = (request, lengths, slots);
    cpu::unsupported("inline PTX; give it a body for the CPU, with `cpu = ...`")
}

/// Codegen replaces each call with a call of the function `name`.
///
/// # Safety
///
/// `name` must be a literal. `registers` must be a constant with the [`Operand::REGISTER`] of the
/// result and then of each argument, and `slots` must hold a slot for each of those.
#[inline(never)]
pub unsafe fn extern_call(name: &'static str, registers: &'static [u8], slots: *mut u64) {
    let _ = (registers, slots);
    cpu::unsupported(&format!("the device function `{name}`, which is not Rust"))
}

/// A value that fits one PTX register.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not fit a PTX register",
    note = "operands are 16-, 32- and 64-bit integers, `f32`, `f64` and raw pointers"
)]
pub trait Operand: Copy {
    /// The register's letter in CUDA's inline assembly, or `v` for nothing.
    const REGISTER: u8;

    /// The value in the low bits of a slot.
    fn to_slot(self) -> u64;

    /// The value from the low bits of a slot.
    fn from_slot(slot: u64) -> Self;
}

/// An [`Operand`], or an array of them, that the constraint letter `REGISTER` accepts.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not match this operand's constraint",
    note = "`h`, `r` and `l` take 16-, 32- and 64-bit integers, `l` pointers too, `f` takes `f32` and `d` takes `f64`"
)]
pub trait Fits<const REGISTER: char>: Copy {
    /// An array's length, or 0.
    const LEN: u32 = 0;
}

macro_rules! operands {
    ($([$($generic:ident)?] $type:ty: $register:literal, $to:expr, $from:expr;)*) => {$(
        impl<$($generic)?> Operand for $type {
            const REGISTER: u8 = $register;

            #[inline(always)]
            fn to_slot(self) -> u64 {
                $to(self)
            }

            #[inline(always)]
            fn from_slot(slot: u64) -> Self {
                $from(slot)
            }
        }
    )*};
}

operands! {
    [] (): b'v', |()| 0, |_| ();
    [] u16: b'h', u64::from, |slot| slot as u16;
    [] i16: b'h', |value| value as u64, |slot| slot as i16;
    [] u32: b'r', u64::from, |slot| slot as u32;
    [] i32: b'r', |value| value as u64, |slot| slot as i32;
    [] u64: b'l', u64::from, u64::from;
    [] i64: b'l', i64::cast_unsigned, u64::cast_signed;
    [] usize: b'l', |value| value as u64, |slot| slot as usize;
    [] isize: b'l', |value| value as u64, |slot| slot as isize;
    [] f32: b'f', |value: f32| value.to_bits().into(), |slot| f32::from_bits(slot as u32);
    [] f64: b'd', f64::to_bits, f64::from_bits;
    [T] *const T: b'l', |value| value as u64, |slot| slot as *const T;
    [T] *mut T: b'l', |value| value as u64, |slot| slot as *mut T;
}

macro_rules! fits {
    ($($register:literal: $($type:ty),*;)*) => {$($(impl Fits<$register> for $type {})*)*};
}

fits! {
    'h': u16, i16;
    'r': u32, i32;
    'l': u64, i64, usize, isize;
    'f': f32;
    'd': f64;
}

impl<T> Fits<'l'> for *const T {}
impl<T> Fits<'l'> for *mut T {}

impl<const REGISTER: char, T: Fits<REGISTER> + Operand, const N: usize> Fits<REGISTER> for [T; N] {
    const LEN: u32 = {
        assert!(N >= 1 && N <= 256, "an array operand has 1 to 256 elements");
        N as u32
    };
}

/// An operand of `ptx_asm!`.
pub struct Slot<T>(MaybeUninit<T>);

impl<T: Copy> Slot<T> {
    /// An input.
    #[inline(always)]
    pub fn new(value: T) -> Self {
        Self(MaybeUninit::new(value))
    }

    /// An output.
    #[inline(always)]
    pub fn empty() -> Self {
        Self(MaybeUninit::uninit())
    }

    /// Where its value is.
    #[inline(always)]
    pub fn address(&mut self) -> *mut u8 {
        std::ptr::from_mut(self).cast()
    }

    /// # Safety
    ///
    /// It must have been written.
    #[inline(always)]
    pub unsafe fn take(self) -> T {
        // SAFETY: the same contract.
        unsafe { *std::ptr::from_ref(&self).cast::<T>() }
    }
}

impl Slot<i64> {
    /// A constant. Those above `i64::MAX` keep their bits.
    #[inline(always)]
    pub fn immediate(value: impl Immediate) -> Self {
        Self::new(value.widen())
    }
}

/// A constant that `ptx_asm!` can put in its text.
#[diagnostic::on_unimplemented(message = "an immediate must be an integer, and this is `{Self}`")]
pub trait Immediate {
    /// Its value, or for `u64` its bits.
    fn widen(self) -> i64;
}

macro_rules! immediates {
    ($($type:ty),*) => {$(
        impl Immediate for $type {
            #[inline(always)]
            fn widen(self) -> i64 {
                self as i64
            }
        }
    )*};
}

immediates!(bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
