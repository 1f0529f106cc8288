//! Copies and fills of every short length, between every pair of alignments.

use cukiln::prelude::*;

const CASES: usize = 9 * 9 * 40;

fn change(case: usize, input: &[u8]) -> [u8; 64] {
    let (to, from, len) = (case % 9, case / 9 % 9, case / 81);
    let mut bytes = [0xee; 64];
    bytes[to..][..len].copy_from_slice(&input[from..][..len]);
    bytes[from + 12..][..len / 2 + to].fill(case as u8);
    bytes[to + from..][..len / 3].iter_mut().for_each(|byte| *byte = 0);
    bytes
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply(input: &[u8], mut output: DisjointSlice<[u8; 64]>) {
        output.iter_mut().for_each(|(case, out)| *out = change(case, input));
    }
}

fn main() -> Result<(), cukiln::Error> {
    let (device, input) = (Device::from_env()?, Vec::from_iter(1..50));
    let mut output = device.upload(&[[0; 64]; CASES])?;
    let config = LaunchConfig::for_num_elems(CASES as u32);
    kernels::load(&device)?.apply(config, &device.upload(&input)?, &mut output)?;
    for (case, found) in output.to_vec()?.into_iter().enumerate() {
        assert_eq!(found, change(case, &input), "case {case}");
    }
    Ok(())
}
