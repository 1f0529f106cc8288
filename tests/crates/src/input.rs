//! Reads values from a thread's bytes.

use std::array::from_fn;

/// The bytes that one thread has yet to read.
pub struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    /// Starts at the first of `bytes`.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The next `len` bytes.
    pub fn take(&mut self, len: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(len);
        taken
    }

    /// All that is left.
    pub fn rest(&mut self) -> &'a [u8] {
        self.take(self.0.len())
    }

    /// Fewer than `limit` bytes; their number varies among threads.
    pub fn message(&mut self, limit: usize) -> &'a [u8] {
        let len = self.below(limit);
        self.take(len)
    }

    /// The next `N` bytes.
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let bytes = self.take(N);
        from_fn(|i| bytes[i])
    }

    /// Any `u32`.
    pub fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    /// Any `u64`.
    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    /// A number in `0..limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        self.u32() as usize % limit
    }

    /// A number from -2 to 2. The scaling is exact, so fusing it with a sum changes nothing.
    pub fn f32(&mut self) -> f32 {
        self.u32() as i32 as f32 / (1u32 << 30) as f32
    }

    /// As [`Self::f32`].
    pub fn f64(&mut self) -> f64 {
        self.u64() as i64 as f64 / (1u64 << 62) as f64
    }

    /// `N` of [`Self::f32`].
    pub fn f32s<const N: usize>(&mut self) -> [f32; N] {
        from_fn(|_| self.f32())
    }

    /// `N` of [`Self::f64`].
    pub fn f64s<const N: usize>(&mut self) -> [f64; N] {
        from_fn(|_| self.f64())
    }
}
