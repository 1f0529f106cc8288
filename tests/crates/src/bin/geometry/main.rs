//! Transforms, curves, predicates and collisions.

mod euclid;
mod kurbo;
mod parry3d;
mod robust;
mod ultraviolet;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[euclid::CASE, kurbo::CASE, parry3d::CASE, robust::CASE, ultraviolet::CASE])
}
