//! Finds the loops and calls in the machine code of sm_70 and later.
//!
//! NVIDIA does not document the encoding. The codegen cases check it against the real assembler.

use std::collections::{BTreeMap, BTreeSet};

use crate::arch::ComputeCapability;

pub(super) const INSTRUCTION_BYTES: usize = 16;

// The low nine bits of an instruction.
const CALL_ABS: u128 = 0x143;
const CALL: u128 = 0x144;
const BRA: u128 = 0x147;
const BRX: u128 = 0x149;
const EXIT: u128 = 0x14d;
const RET: u128 = 0x150;
const BPT: u128 = 0x15c;

/// The predicate that always holds.
const PT: u128 = 7;

/// A loop. An instruction is known by its index in its function.
pub(super) struct Loop {
    /// The last instruction that leads back to its start.
    pub(super) latch: usize,
    pub(super) body: BTreeSet<usize>,
}

/// The instructions that may follow each one of a function. `tables` has the targets of each `BRX`.
pub(super) fn successors(
    code: &[u8],
    cc: ComputeCapability,
    tables: &BTreeMap<usize, Vec<usize>>,
) -> Vec<Vec<usize>> {
    let instructions = code.as_chunks::<INSTRUCTION_BYTES>().0;
    let of_one = |(index, bytes): (usize, &[u8; INSTRUCTION_BYTES])| {
        let word = u128::from_le_bytes(*bytes);
        let operation = word & 0x1ff;
        let mut targets = match operation {
            // The assembler also leaves a long loop by a `CALL` within the function.
            BRA | CALL => Vec::from_iter((index + 1).checked_add_signed(distance(word, cc))),
            BRX => tables.get(&index).cloned().unwrap_or_default(),
            _ => Vec::new(),
        };
        targets.retain(|target| *target < instructions.len());
        let leaves = matches!(operation, BRA | BRX | EXIT | RET | BPT)
            || operation == CALL && targets.iter().any(|target| *target != 0);
        let falls_through = !leaves || is_conditional(word);
        targets.extend(Some(index + 1).filter(|next| falls_through && *next < instructions.len()));
        // A call of the function's own start is recursion, and no loop.
        targets.retain(|target| operation != CALL || *target != 0);
        targets
    };
    instructions.iter().enumerate().map(of_one).collect()
}

/// Each call, with the index of its target as seen from this function; `None` for one in another section.
pub(super) fn calls(
    code: &[u8],
    cc: ComputeCapability,
) -> impl Iterator<Item = (usize, Option<isize>)> {
    let words = code.as_chunks().0.iter().copied().map(u128::from_le_bytes);
    words.enumerate().filter_map(move |(index, word)| match word & 0x1ff {
        CALL => Some((index, Some(index as isize + 1 + distance(word, cc)))),
        CALL_ABS => Some((index, None)),
        _ => None,
    })
}

/// Any instruction may have a guard. A `BRA` may also test a second predicate, a uniform one, or
/// whether the warp has diverged.
fn is_conditional(word: u128) -> bool {
    word >> 12 & 0xf != PT
        || word & 0x1ff == BRA && (word >> 87 & 0x1f != PT || word >> 33 & 1 != 0)
}

/// How many instructions a branch goes on from the one after it.
fn distance(word: u128, cc: ComputeCapability) -> isize {
    // It is in units of four bytes. From sm_90 on its low byte stands apart.
    let high = (word as i64) >> 34;
    let units = if cc.major() >= 9 { high << 8 | (word >> 16 & 0xff) as i64 } else { high };
    units as isize / 4
}

/// A branch to a lower address need not close a loop, as the assembler puts rare paths at a function's
/// end. So this searches the graph. The smallest loop comes first.
pub(super) fn loops(successors: &[Vec<usize>]) -> Vec<Loop> {
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (index, targets) in successors.iter().enumerate() {
        targets.iter().for_each(|target| predecessors[*target].push(index));
    }
    let with_body = |(start, latches): (usize, BTreeSet<usize>)| {
        let after = flood(successors, vec![start], |_| true);
        let is_inside = |index: usize| index != start && after.contains(&index);
        let mut body = flood(&predecessors, Vec::from_iter(latches.clone()), is_inside);
        body.insert(start);
        Some(Loop { latch: *latches.last()?, body })
    };
    let mut loops: Vec<_> = back_edges(successors).into_iter().filter_map(with_body).collect();
    loops.sort_by_key(|found| found.body.len());
    loops
}

/// By their targets, the sources of the edges that lead back into the path of a depth-first search.
fn back_edges(successors: &[Vec<usize>]) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut edges = BTreeMap::<_, BTreeSet<_>>::new();
    let (mut is_seen, mut is_done) = (vec![false; successors.len()], vec![false; successors.len()]);
    let mut path = Vec::from_iter(successors.first().map(|targets| (0, targets.iter())));
    while let Some((index, targets)) = path.last_mut() {
        is_seen[*index] = true;
        match targets.next() {
            Some(&target) if !is_seen[target] => path.push((target, successors[target].iter())),
            Some(&target) if !is_done[target] => {
                _ = edges.entry(target).or_default().insert(*index)
            }
            Some(_) => {}
            None => {
                is_done[*index] = true;
                path.pop();
            }
        }
    }
    edges
}

fn flood(
    edges: &[Vec<usize>],
    mut pending: Vec<usize>,
    may_enter: impl Fn(usize) -> bool,
) -> BTreeSet<usize> {
    let mut reached = BTreeSet::new();
    while let Some(index) = pending.pop() {
        if may_enter(index) && reached.insert(index) {
            pending.extend(&edges[index]);
        }
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bodies(successors: &[&[usize]]) -> Vec<Vec<usize>> {
        let successors: Vec<_> = successors.iter().map(|it| it.to_vec()).collect();
        loops(&successors).into_iter().map(|it| Vec::from_iter(it.body)).collect()
    }

    #[test]
    fn a_rare_path_that_branches_back_is_no_loop() {
        assert!(bodies(&[&[1, 3], &[2], &[], &[1]]).is_empty());
    }

    #[test]
    fn a_loop_holds_its_inner_loop_and_its_rare_path() {
        let nest: [&[usize]; 7] = [&[1], &[2, 6], &[3], &[2, 4], &[1, 5], &[], &[2]];
        assert_eq!(bodies(&nest), [vec![2, 3], vec![1, 2, 3, 4, 6]]);
    }

    #[test]
    fn branches_decode_as_nvdisasm_shows_them() {
        // `@P1 BRA`, `@P1 BRA` and `BRA.U UP1` backwards, and a plain `BRA` forwards.
        let samples = [
            (80, 0x000fea000383ffff_fffff50000001947, -0xb0, true),
            (90, 0x000fee000383ffff_fffffff400401947, -0xb0, true),
            (100, 0x000fee000b83ffff_fffffff501407547, -0xb0, true),
            (90, 0x000fee0003800000_00000000003c7947, 0xf, false),
        ];
        for (cc, word, instructions, has_condition) in samples {
            let decoded =
                (distance(word, ComputeCapability::from_number(cc)), is_conditional(word));
            assert_eq!(decoded, (instructions, has_condition), "{word:x}");
        }
    }
}
