//! Plain Rust that LLVM's back end or the assembler gets wrong, but for a workaround.

use cukiln::prelude::*;

/// Steps back from two places by opposite conditions, as a merge does.
fn step_back(table: &[u64; 8], is_left: bool) -> u64 {
    let (left, right) = (table.as_ptr().wrapping_add(3), table.as_ptr().wrapping_add(7));
    // SAFETY: both are in the table.
    unsafe { *right.offset(-isize::from(!is_left)) - *left.offset(-isize::from(is_left)) }
}

/// The last entry above `x`, or else an address that a loop has moved on from null.
fn last_above(table: &[u64; 8], x: u64) -> u64 {
    let (mut nowhere, mut steps) = (std::ptr::null::<u64>(), x as usize % 100);
    while steps > 1 {
        nowhere = nowhere.wrapping_add(steps);
        steps = if steps.is_multiple_of(2) { steps / 2 } else { steps * 3 + 1 };
    }
    let found = table.iter().fold(nowhere, |last, it| if *it > x { it } else { last });
    // SAFETY: it is in the table.
    if table.as_ptr_range().contains(&found) { unsafe { *found } } else { found.addr() as u64 }
}

fn results(table: &[u64; 8], x: u64) -> [u64; 6] {
    let float = f32::from_bits(x as u32);
    [
        step_back(table, x % 3 == 1),
        last_above(table, x),
        if x < 64 { table[1] << x } else { 0 },
        if x < 32 { (table[7] as u32 >> x).into() } else { 0 },
        if float > 1.0 { 1.0 } else { float }.to_bits().into(),
        {
            let mut sorted: [u32; 40] =
                std::array::from_fn(|at| (x as u32 ^ at as u32).wrapping_mul(0x9e37_79b9));
            sorted.sort_unstable();
            sorted.iter().fold(0, |sum, it| sum.wrapping_mul(31).wrapping_add((*it).into()))
        },
    ]
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply(tables: &[[u64; 8]], inputs: &[u64], mut output: DisjointSlice<[u64; 6]>) {
        output.iter_mut().for_each(|(index, out)| *out = results(&tables[0], inputs[index]));
    }
}

fn main() -> Result<(), cukiln::Error> {
    let table = std::array::from_fn(|at| 10u64.pow(at as u32));
    let inputs = [
        0,
        1,
        5,
        31,
        32,
        63,
        64,
        1 << 32,
        1 << 32 | 3,
        0x7f80_0001,
        0xffc0_1234,
        0x4000_0000,
        u64::MAX,
    ];
    let device = Device::from_env()?;
    let mut output = device.zeros(inputs.len())?;
    let (tables, buffer) = (device.upload(&[table])?, device.upload(&inputs)?);
    kernels::load(&device)?.apply(LaunchConfig::linear(1, 32), &tables, &buffer, &mut output)?;
    assert_eq!(output.to_vec()?, inputs.map(|x| results(&table, x)));
    Ok(())
}
