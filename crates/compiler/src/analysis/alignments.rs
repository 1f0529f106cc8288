//! Which loads and stores could be one, if the kernel's slices started at multiples of 16 bytes.
//!
//! A buffer of `[f32; 8]` or of bytes nearly always does, but its type promises only 4 or 1.

use std::collections::{HashMap, HashSet};

use cukiln_formats::signature::Carrier;
use cukiln_formats::stage::Kernel;

use super::origins;
use super::residues::{Residue, Residues};
use super::sizes::prologue;
use crate::llvm::{Access, Function, Instruction, Opcode, Value};
use crate::parameters;

/// In bytes.
pub(crate) const WIDEST_ACCESS: u32 = 16;

#[derive(Default)]
pub(crate) struct Alignments<'m> {
    /// The pointer parameters that must be aligned for the rest to hold.
    pub(crate) starts: Vec<Value<'m>>,
    /// The accesses that would join the one before them in memory.
    pub(crate) joined: Vec<Instruction<'m>>,
    /// Each access to those slices, with its alignment.
    pub(crate) raised: Vec<(Instruction<'m>, u32)>,
}

/// An address as a pointer, a scaled index and a number of bytes.
type Place<'m> = (Value<'m>, Option<(Value<'m>, u64)>, u64);

impl<'m> Alignments<'m> {
    pub(crate) fn of(kernel: &Kernel, entry: Function<'m>) -> Self {
        let pointers = entry.parameters().zip(parameters::of(kernel));
        let loose: Vec<_> = pointers
            .filter(|(_, (it, carrier))| {
                *carrier == Carrier::Pointer && it.ty.align < WIDEST_ACCESS
            })
            .map(|(start, (argument, _))| (start.value(), u64::from(argument.ty.align)))
            .collect();
        let slice_of = |access: Access<'m>| match origins::of(access.address())[..] {
            [origin] => Some((access, *loose.iter().find(|it| it.0 == origin)?)),
            _ => None,
        };
        // The prologue runs ahead of any test of the addresses.
        let body = entry.instructions().skip(prologue(entry).count());
        let accesses = body.filter_map(Instruction::as_access);
        let accesses: Vec<_> = accesses.filter(|it| it.is_simple()).filter_map(slice_of).collect();

        let key = |access: Access<'m>, ahead: u64| {
            let (pointer, index, bytes) = place(access.address());
            (access.block(), access.is(Opcode::Load), pointer, index, bytes.wrapping_add(ahead))
        };
        let ends: HashSet<_> = accesses.iter().map(|(it, _)| key(*it, it.bytes())).collect();
        let mut followers = accesses.clone();
        followers.retain(|(it, _)| ends.contains(&key(*it, 0)) && !is_kept_byte(*it));
        if followers.is_empty() {
            return Self::default();
        }

        let aligned: HashMap<_, _> = loose.iter().map(|it| (it.0, Residue::of(0))).collect();
        let residues = Residues::supposing(entry, aligned);
        followers.retain(|(access, (_, promised))| {
            let Residue { modulus, rest } = residues.of(access.address());
            rest != 0 && rest % promised == 0 && modulus > access.bytes()
        });
        let mut starts = Vec::from_iter(loose.iter().map(|it| it.0));
        starts.retain(|start| followers.iter().any(|(_, slice)| slice.0 == *start));
        let raised = accesses.iter().filter(|(_, slice)| starts.contains(&slice.0));
        Self {
            raised: raised
                .map(|(it, _)| (it.instruction(), residues.of(it.address()).alignment() as u32))
                .collect(),
            joined: followers.iter().map(|it| it.0.instruction()).collect(),
            starts,
        }
    }
}

/// The assembler would take it from its word again at each use, as in each iteration of a loop.
fn is_kept_byte(access: Access<'_>) -> bool {
    access.bytes() < 4 && access.users().iter().any(|user| user.block() != access.block())
}

/// It only tells which accesses are neighbours. The back end proves that again.
fn place(address: Value<'_>) -> Place<'_> {
    let Some((base, index, size)) = address.as_instruction().and_then(Instruction::as_element)
    else {
        return (address, None, 0);
    };
    if let Some(count) = index.as_integer() {
        let (pointer, index, bytes) = place(base);
        return (pointer, index, bytes.wrapping_add(count.wrapping_mul(size)));
    }
    let sum = index.as_instruction().filter(|it| it.is(Opcode::Add) || it.is_disjoint());
    let parts = sum.and_then(|it| Some((it.operand(0), it.operand(1).as_integer()?)));
    let (index, count) = parts.unwrap_or((index, 0));
    (base, Some((index, size)), count.wrapping_mul(size))
}
