//! A Fourier transform and a filter.

use std::f32::consts::PI;
use std::ops::{Add, Mul, Sub};

use cukiln::parts::PerBlock;
use cukiln::prelude::*;

cukiln::launchers!();

#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Complex {
    pub re: f32,
    pub im: f32,
}

impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { re: self.re + other.re, im: self.im + other.im }
    }
}

impl Sub for Complex {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { re: self.re - other.re, im: self.im - other.im }
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

/// Stockham's transform of each 1,024 points, with a block of 512 threads.
#[kernel]
pub fn fft(signal: &[Complex], mut spectra: DisjointChunks<Complex, PerBlock>) {
    let Some(mut out) = spectra.iter_mut().next() else { return };
    let (signal, own) = (&signal[out.index() * 1024..][..1024], thread::threadIdx_x() as usize);
    // SAFETY: each thread writes its own two points, and a barrier lies between each write and read.
    let mut points = unsafe { shared_array!(Complex, 1024) };
    let (mut a, mut b) = (signal[own], signal[own + 512]);
    for stage in 0..10 {
        let span = 1 << stage;
        let turn = own % span;
        let (im, re) = (-PI * turn as f32 / span as f32).sin_cos();
        let (turned, first) = (b * Complex { re, im }, 2 * own - turn);
        points[first] = a + turned;
        points[first + span] = a - turned;
        thread::sync_threads();
        (a, b) = (points[own], points[own + 512]);
        thread::sync_threads();
    }
    out.iter_mut().for_each(|(index, out)| *out = points[index]);
}

#[kernel]
pub fn fir_filter(signal: &[f32], taps: &[f32], mut filtered: DisjointSlice<f32>) {
    for (index, out) in filtered.iter_mut() {
        *out = signal[index..].iter().zip(taps).map(|(sample, tap)| sample * tap).sum();
    }
}
