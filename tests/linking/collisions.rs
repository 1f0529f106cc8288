//! Crates whose names and kernels' paths are the same each run their own kernel.

fn main() {
    assert_eq!([dash::value(), underscore::value(), old::value(), new::value()], [1, 2, 3, 4]);
}
