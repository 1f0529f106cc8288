//! A library for sm_90a alone, beside a portable one.

fn main() {
    assert_eq!([hopper::value(), portable::value()], [5, 6]);
}
