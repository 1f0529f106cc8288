//! Inputs and comparisons for the examples.
#![allow(dead_code)] // Each example uses a part.

/// The same numbers between -1 and 1 on every run.
pub fn floats(seed: u64, len: usize) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.f32() * 2.0 - 1.0).collect()
}

/// The same words on every run.
pub fn words(seed: u64, len: usize) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| random.u32(..)).collect()
}

/// Fails unless each value is within `tolerance` of its reference: relatively if that is above 1 in
/// size, absolutely if below. A NaN always fails.
#[track_caller]
pub fn assert_close(values: &[f32], references: &[f64], tolerance: f64) {
    assert_eq!(values.len(), references.len());
    for (index, (value, reference)) in values.iter().zip(references).enumerate() {
        let error = (f64::from(*value) - reference).abs() / reference.abs().max(1.0);
        assert!(error <= tolerance, "element {index} is {value}, not {reference}");
    }
}

/// `A × B` in `f64`, for an `m × k` and a `k × n` matrix that are given by row and column.
pub fn product(
    (m, n, k): (usize, usize, usize),
    a: impl Fn(usize, usize) -> f32,
    b: impl Fn(usize, usize) -> f32,
) -> Vec<f64> {
    let dot = |row, col| (0..k).map(|i| f64::from(a(row, i)) * f64::from(b(i, col))).sum();
    (0..m * n).map(|index| dot(index / n, index % n)).collect()
}
