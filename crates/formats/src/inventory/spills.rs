//! Finds a cubin's hot loops that spill, from the assembler's own list of the instructions that do.

use std::collections::{BTreeMap, BTreeSet};

use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, SectionIndex, elf};

use super::cubin::{self, CubinError, Header, SHT_CUDA_INFO};
use super::machine_loops::{self, INSTRUCTION_BYTES, Loop};
use super::ptx_lines;
use crate::arch::ComputeCapability;

/// The attribute of `.nv.info.KERNEL` that lists jump tables.
const INDIRECT_BRANCH_TARGETS: u8 = 0x34;

/// An outer loop is hot if it has a spill for each so many instructions of its inner loops. So a short
/// wait at a barrier does not hide the loop around it.
const INNER_INSTRUCTIONS_PER_SPILL: usize = 10;

/// How the symbols of the assembler's own helpers start, such as a division's slow path.
const ASSEMBLER_HELPER: &str = "$__internal";

/// A hot loop that spills or refills registers.
#[derive(Debug)]
pub struct SpillingLoop {
    /// The kernel's symbol.
    pub entry: String,
    /// The line of PTX that closes it, counted from 1, if the cubin has line info.
    pub ptx_line: Option<usize>,
}

/// Whose code a function in a kernel's section is.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Hot,
    Helper,
    /// It prints or allocates, or is not Rust's.
    Cold,
}

/// The hot loops that spill in the kernels and in `hot_callees`, in a cubin for sm_70 or later. An
/// older one has another encoding.
pub fn spilling_loops(
    bytes: &[u8],
    hot_callees: &BTreeSet<String>,
) -> Result<Vec<SpillingLoop>, CubinError> {
    let header = Header::parse(bytes)?;
    let sections = header.sections(LE, bytes)?;
    let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB)?;
    let cc = cubin::arch(header, &sections, bytes)?.cc;
    let mut found = Vec::new();
    for section in sections.iter().filter(|it| it.sh_type(LE) == SHT_CUDA_INFO && cc.major() >= 7) {
        let name = str::from_utf8(sections.section_name(LE, section)?)?;
        let Some(entry) = name.strip_prefix(".nv.info.") else { continue };
        let info = cubin::attributes(section.data(LE, bytes)?)?;
        if cubin::spill_offsets(&info).next().is_none() {
            continue;
        }
        // A kernel's section holds its own code, and then its copy of each function that it calls.
        let text = SectionIndex(section.sh_info(LE) as usize);
        let (mut functions, mut lines) = (BTreeMap::new(), BTreeMap::new());
        for (index, symbol) in symbols.enumerate().filter(|(_, it)| it.st_type() == elf::STT_FUNC) {
            if symbols.symbol_section(LE, symbol, index)? != Some(text) {
                continue;
            }
            let name = str::from_utf8(symbols.symbol_name(LE, symbol)?)?;
            let role = match name.strip_prefix(&format!("${entry}$")) {
                Some(callee) if hot_callees.contains(callee) => Role::Hot,
                _ if name == entry => {
                    lines = ptx_lines::of_kernel(&sections, bytes, index).unwrap_or_default();
                    Role::Hot
                }
                _ if name.starts_with(ASSEMBLER_HELPER) => Role::Helper,
                _ => Role::Cold,
            };
            functions.insert(symbol.st_value(LE) as usize, role);
        }
        for offset in latch_offsets(sections.section(text)?.data(LE, bytes)?, cc, &info, &functions)
        {
            let ptx_line = lines.range(..=offset).next_back().map(|(_, line)| *line);
            found.push(SpillingLoop { entry: entry.to_owned(), ptx_line });
        }
    }
    Ok(found)
}

/// Where each hot loop that spills ends, in a kernel's section with `functions` at these offsets.
fn latch_offsets(
    section: &[u8],
    cc: ComputeCapability,
    info: &[(u8, &[u8])],
    functions: &BTreeMap<usize, Role>,
) -> Vec<usize> {
    let (mut offsets, ends) =
        (Vec::new(), functions.keys().copied().skip(1).chain([section.len()]));
    for ((&start, _), end) in
        functions.iter().zip(ends).filter(|((_, role), _)| **role == Role::Hot)
    {
        let index_of = |offset: u32| {
            let offset = Some(offset as usize).filter(|it| (start..end).contains(it))?;
            Some((offset - start) / INSTRUCTION_BYTES)
        };
        let spills: BTreeSet<_> = cubin::spill_offsets(info).filter_map(index_of).collect();
        let Some(code) = section.get(start..end).filter(|_| !spills.is_empty()) else { continue };
        let is_cold = |target: isize| {
            let offset = start.wrapping_add_signed(target * INSTRUCTION_BYTES as isize);
            functions.get(&offset) == Some(&Role::Cold)
        };
        let cold_calls =
            machine_loops::calls(code, cc).filter(|(_, target)| target.is_none_or(is_cold));
        let cold_calls = cold_calls.map(|(index, _)| index).collect();
        let successors = machine_loops::successors(code, cc, &jump_tables(info, index_of));
        let latches = hot_latches(&machine_loops::loops(&successors), &spills, &cold_calls);
        offsets.extend(latches.into_iter().map(|latch| start + latch * INSTRUCTION_BYTES));
    }
    offsets
}

/// The loops whose own spills are not dwarfed by their inner loops, nor by a cold call in them or in a
/// loop around them. Such a call also needs registers saved, whatever the user does.
fn hot_latches(
    loops: &[Loop],
    spills: &BTreeSet<usize>,
    cold_calls: &BTreeSet<usize>,
) -> Vec<usize> {
    let cold: Vec<_> = loops.iter().filter(|it| !it.body.is_disjoint(cold_calls)).collect();
    let (mut latches, mut in_smaller_loops) = (Vec::new(), BTreeSet::new());
    for found in loops.iter().filter(|found| !cold.iter().any(|it| it.body.contains(&found.latch)))
    {
        let inner = found.body.intersection(&in_smaller_loops).count();
        let own = found.body.difference(&in_smaller_loops).filter(|it| spills.contains(it)).count();
        if own > 0 && own * INNER_INSTRUCTIONS_PER_SPILL >= inner {
            latches.push(found.latch);
        }
        in_smaller_loops.extend(&found.body);
    }
    latches
}

/// The targets of each `BRX`. A record is its offset, a spare word, a count, and that many offsets.
fn jump_tables(
    info: &[(u8, &[u8])],
    index_of: impl Fn(u32) -> Option<usize>,
) -> BTreeMap<usize, Vec<usize>> {
    let mut tables = BTreeMap::new();
    for (_, value) in info.iter().filter(|(attribute, _)| *attribute == INDIRECT_BRANCH_TARGETS) {
        let mut words = value.as_chunks().0.iter().copied().map(u32::from_le_bytes);
        while let (Some(branch), Some(count)) = (words.next(), words.nth(1)) {
            let targets = words.by_ref().take(count as usize).filter_map(&index_of).collect();
            tables.extend(index_of(branch).map(|branch| (branch, targets)));
        }
    }
    tables
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spill_counts_in_an_innermost_loop_and_many_do_in_an_outer_one() {
        let nest = [10..40, 5..50].map(|it| Loop { latch: it.end - 1, body: it.collect() });
        let hot =
            |spills: &[usize]| hot_latches(&nest, &spills.iter().copied().collect(), &[2].into());
        assert_eq!(hot(&[0, 6, 45, 60]), [0; 0]);
        assert_eq!(hot(&[20]), [39]);
        assert_eq!(hot(&[6, 7, 45]), [49]);
    }
}
