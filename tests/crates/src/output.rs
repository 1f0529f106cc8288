//! What a thread records, and how two records are compared.

/// How far a result of `std`'s transcendental functions may be from the host's, in epsilons of its
/// type, relative to its size or to 1 if that is more. The GPU takes those from libdevice.
const EPSILONS: f64 = 32.0;

/// One thread's results.
#[derive(Clone, Copy)]
pub struct Output {
    exact: [u8; 4096],
    exact_len: usize,
    /// Each value with its type's epsilon.
    close: [[f64; 2]; 32],
    close_len: usize,
}

impl Output {
    pub(crate) const EMPTY: Self =
        Self { exact: [0; _], exact_len: 0, close: [[0.0; 2]; _], close_len: 0 };

    /// Records bytes that must equal the host's.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.exact[self.exact_len..][..bytes.len()].copy_from_slice(bytes);
        self.exact_len += bytes.len();
    }

    /// Records a value whose bits must equal the host's.
    pub fn put(&mut self, value: impl Record) {
        value.record(self);
    }

    /// Records values that came through `std`'s transcendental functions.
    pub fn close_f32<const N: usize>(&mut self, values: [f32; N]) {
        values.into_iter().for_each(|value| self.push_close(value.into(), f32::EPSILON.into()));
    }

    /// As [`Self::close_f32`].
    pub fn close_f64<const N: usize>(&mut self, values: [f64; N]) {
        values.into_iter().for_each(|value| self.push_close(value, f64::EPSILON));
    }

    fn push_close(&mut self, value: f64, epsilon: f64) {
        self.close[self.close_len] = [value, epsilon];
        self.close_len += 1;
    }

    pub(crate) fn exact(&self) -> &[u8] {
        &self.exact[..self.exact_len]
    }

    /// Describes the first difference from the host's results.
    pub(crate) fn difference(&self, host: &Self) -> Option<String> {
        let lens = [self, host].map(|output| (output.exact_len, output.close_len));
        if lens[0] != lens[1] {
            return Some(format!("recorded {:?} bytes and floats, not {:?}", lens[0], lens[1]));
        }
        if let Some(at) = self.exact().iter().zip(host.exact()).position(|(a, b)| a != b) {
            let [ours, hosts] =
                [self, host].map(|output| &output.exact()[at..host.exact_len.min(at + 8)]);
            return Some(format!("bytes from {at} are {ours:02x?}, not {hosts:02x?}"));
        }
        (0..host.close_len).find_map(|at| {
            let ([ours, _], [hosts, epsilon]) = (self.close[at], host.close[at]);
            let close = (ours - hosts).abs() <= EPSILONS * epsilon * hosts.abs().max(1.0);
            (!close).then(|| format!("float {at} is {ours:e}, not {hosts:e}"))
        })
    }
}

/// A value that can be compared by its bits.
pub trait Record {
    /// Appends the bits.
    fn record(self, output: &mut Output);
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Record for $type {
            fn record(self, output: &mut Output) {
                output.bytes(&self.to_le_bytes());
            }
        }
    )*};
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 f32 f64);

impl Record for bool {
    fn record(self, output: &mut Output) {
        output.put(u8::from(self));
    }
}

impl<T: Record> Record for Option<T> {
    fn record(self, output: &mut Output) {
        output.put(self.is_some());
        if let Some(value) = self {
            output.put(value);
        }
    }
}

impl<T: Record, const N: usize> Record for [T; N] {
    fn record(self, output: &mut Output) {
        self.into_iter().for_each(|value| output.put(value));
    }
}

impl<T: Record + Copy> Record for &[T] {
    fn record(self, output: &mut Output) {
        output.put(self.len());
        self.iter().for_each(|value| output.put(*value));
    }
}
