//! The accesses to a block's shared arrays since its last barrier.
//!
//! An element may be a row, of which `tile[y][x]` borrows all and uses one number. Writes are known
//! by the byte. A read is a race only if no number of the element could have been read without one.

use std::collections::{HashMap, HashSet};

use super::access::{Access, Element, Fault};
use super::ordering::Fences;
use crate::cpu::memory::is_poison;

/// Two threads are enough to find a race with any third. More help where warps have barriers.
const MAX_READERS: usize = 4;

#[derive(Default)]
struct History {
    /// For each number in the element, the last write and the bytes of it that changed, as bits.
    writes: Vec<Option<(Access, u8)>>,
    reads: Vec<Access>,
}

#[derive(Default)]
pub(super) struct SharedHistory {
    by_address: HashMap<usize, History>,
    /// The elements that were ever borrowed mutably.
    assigned: HashSet<usize>,
    pub(super) unwritten_read: Option<Fault>,
    bytes: Vec<u8>,
}

impl History {
    /// A write that `read` races with, whichever number of the element it read.
    fn racing_write(
        &self,
        element: Element,
        bytes: &[u8],
        is_unordered: impl Fn(&Access) -> bool,
    ) -> Option<Access> {
        let (size, mut found) = (element.scalar_size(), None);
        for (index, (write, number)) in self.writes.iter().zip(bytes.chunks(size)).enumerate() {
            match write {
                Some((write, _)) if is_unordered(write) => found = Some(*write),
                None if is_poison(element.address() + index * size, number) => {}
                _ => return None,
            }
        }
        found
    }
}

impl SharedHistory {
    pub(super) fn forget_accesses(&mut self) {
        self.by_address.clear();
    }

    pub(super) fn check_written(&mut self, element: Element, read: Access) {
        if self.unwritten_read.is_some() || self.assigned.contains(&element.address()) {
            return;
        }
        // A write through a raw pointer shows only in the bytes. Fewer than four could be poison by
        // chance, so a small element is judged by its word.
        let word = std::ptr::with_exposed_provenance_mut::<u32>(element.address() & !3);
        // SAFETY: the executor allocates shared memory in whole, aligned words.
        let word = unsafe { Element::of_shared(word, 0) };
        let judged = if element.size < 4 { word } else { element };
        judged.copy_to(&mut self.bytes);
        if is_poison(judged.address(), &self.bytes) {
            self.unwritten_read = Some(Fault::unwritten(element, read));
        }
    }

    pub(super) fn read(
        &mut self,
        fences: &Fences,
        element: Element,
        read: Access,
    ) -> Result<(), Fault> {
        let history = self.by_address.entry(element.address()).or_default();
        if !history.writes.is_empty() {
            element.copy_to(&mut self.bytes);
            let write = history
                .racing_write(element, &self.bytes, |write| fences.is_unordered(write, &read));
            write.map_or(Ok(()), |write| Err(Fault::race(element, write, read)))?;
        }
        let is_full = history.reads.len() == MAX_READERS;
        match history.reads.iter_mut().find(|known| known.rank == read.rank) {
            Some(known) => *known = read,
            None if is_full => history.reads[MAX_READERS - 1] = read,
            None => history.reads.push(read),
        }
        Ok(())
    }

    pub(super) fn borrowed(
        &mut self,
        fences: &Fences,
        element: Element,
        access: Access,
        [before, after]: [&[u8]; 2],
    ) -> Result<(), Fault> {
        self.assigned.insert(element.address());
        if !access.is_write {
            return self.read(fences, element, access);
        }
        let (history, size) =
            (self.by_address.entry(element.address()).or_default(), element.scalar_size());
        history.writes.resize(element.size / size, None);
        let numbers = before.chunks(size).zip(after.chunks(size));
        for (last, (before, after)) in
            history.writes.iter_mut().zip(numbers).filter(|(_, (a, b))| a != b)
        {
            let changed = (0..size).filter(|at| before[*at] != after[*at]).map(|at| 1 << at).sum();
            match last.replace((access, changed)) {
                Some((earlier, theirs))
                    if changed & theirs != 0 && fences.is_unordered(&earlier, &access) =>
                {
                    return Err(Fault::race(element, earlier, access));
                }
                _ => {}
            }
        }
        for read in &history.reads {
            if history
                .racing_write(element, after, |write| fences.is_unordered(read, write))
                .is_some()
            {
                return Err(Fault::race(element, *read, access));
            }
        }
        Ok(())
    }
}
