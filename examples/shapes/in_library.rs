//! A thin binary over an all-generic library that makes its own instances.

fn main() {
    assert_eq!(doubler::double_floats(&[1.5, -4.0]).unwrap(), [3.0, -8.0]);
}
