//! It is not generic, so only its own bitcode shows that `inner` is reached.

pub fn mix(x: u32) -> u32 {
    std::println!("{}", &&x);
    inner::step(x) + 1000 * env!("OUTER_NAME").len() as u32 + look(x)
}

pub const TABLE: [u32; 8] = [3, 1, 4, 1, 5, 9, 2, 6];

/// This crate and the kernel's both instantiate it, each with its own copy of the table.
pub fn look<T: Into<u64>>(at: T) -> u32 {
    let table: &'static [u32] = &TABLE;
    table[at.into() as usize % 8]
}
