//! Paths that meet while another goes by. See `tests/codegen` for the capitals.
//!
//! A gate's choice passes through a `mov` in inline PTX, of which these kernels have no other.
// RUN: --arch sm_90 --disable compares

use cukiln::prelude::*;

/// The work that lanes should share.
#[inline(always)]
fn churn(mut value: u32, table: &[u32; 16]) -> u32 {
    while !value.is_multiple_of(7) {
        value = (value / 3).saturating_sub(table[value as usize % 16] % 1000);
    }
    value
}

/// Two arms go on, one skips a turn and one leaves, and each has a value of its own.
pub fn walk(table: &[u32; 16], steps: &[u32], mut value: u32) -> u32 {
    for step in steps {
        let by = step.wrapping_add(value);
        let next = match by % 16 {
            0 => return value / (by | 1) + 1,
            1 => {
                value = table[by as usize / 16 % 16] / 5;
                continue;
            }
            2..8 => value % (by | 1),
            _ => table[value as usize % 16] / (by >> 20 | 1),
        };
        value = value.rotate_left(3) ^ churn(next, table);
    }
    value
}

/// Two ways out of a loop meet, and a third returns.
pub fn search(table: &[u32; 16], steps: &[u32], key: u32) -> u32 {
    let mut start = key;
    for step in steps {
        if (step ^ key).is_multiple_of(19) {
            return step / 3;
        }
        if table[(step ^ key) as usize % 16].is_multiple_of(5) {
            start = table[*step as usize % 16];
            break;
        }
    }
    churn(start, table)
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: walks
    // HAS: begin inline asm
    #[kernel]
    pub fn walks(tables: &[[u32; 16]], steps: &[u32], mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let rank = index.get() as u32;
        *output.get_mut(index).unwrap() = walk(&tables[0], steps, rank);
    }

    // KERNEL: searches
    // HAS: begin inline asm
    #[kernel]
    pub fn searches(tables: &[[u32; 16]], steps: &[u32], mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let rank = index.get() as u32;
        *output.get_mut(index).unwrap() = search(&tables[0], steps, rank);
    }

    // All lanes take the same path.
    // KERNEL: together
    // LACKS: begin inline asm
    #[kernel]
    pub fn together(tables: &[[u32; 16]], steps: &[u32], key: u32, mut output: DisjointSlice<u32>) {
        let found = search(&tables[0], steps, key);
        *output.get_mut(thread::index_1d()).unwrap() = found;
    }
}

// RUN: --arch sm_90 --disable compares --disable rejoins
// LACKS: begin inline asm
