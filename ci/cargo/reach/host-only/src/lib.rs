/// It instantiates what the kernel does too.
pub fn total(count: u32) -> u32 {
    let mut total = 0;
    for x in 0..count {
        total += format!("{}", &&x).len() as u32;
    }
    total
}
