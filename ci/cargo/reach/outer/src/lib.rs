//! It is not generic, so only its own bitcode shows that `inner` is reached.

pub fn mix(x: u32) -> u32 {
    std::println!("{}", &&x);
    inner::step(x) + 1000 * env!("OUTER_NAME").len() as u32
}
