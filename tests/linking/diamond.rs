//! Two kernel libraries over a third.

fn main() {
    assert!(middle::diamond_holds());
}
