//! One earlier access to each element of a launch's `DisjointSlice`s.

use std::collections::HashMap;
use std::sync::Mutex;

use super::access::{Access, Element, Fault};
use super::ordering::Fences;
use crate::lock::lock;

const PAGE_ELEMENTS: usize = 256;
const SHARDS: usize = 32;
/// The history takes 32 bytes an element, so it covers the first that a launch reaches.
const MAX_ELEMENTS: usize = 4 << 20;

/// By a slice's address, and the number of a page of its elements.
type Pages = HashMap<(usize, usize), Vec<Option<Access>>>;

/// It is in shards, so that workers rarely wait for each other.
#[derive(Default)]
pub(super) struct BufferHistory([Mutex<Pages>; SHARDS]);

impl BufferHistory {
    pub(super) fn note(
        &self,
        fences: &Fences,
        element: Element,
        access: Access,
    ) -> Result<(), Fault> {
        let key @ (_, number) = (element.array, element.index / PAGE_ELEMENTS);
        let mut pages = lock(&self.0[number % SHARDS]);
        if pages.len() >= MAX_ELEMENTS / PAGE_ELEMENTS / SHARDS && !pages.contains_key(&key) {
            return Ok(());
        }
        let page = pages.entry(key).or_insert_with(|| vec![None; PAGE_ELEMENTS]);
        let kept = &mut page[element.index % PAGE_ELEMENTS];
        match *kept {
            Some(earlier) if fences.is_unordered(&earlier, &access) => {
                if earlier.is_write || access.is_write {
                    return Err(Fault::race(element, earlier, access));
                }
            }
            // Another block may still race with that write.
            Some(earlier) if earlier.is_write && !access.is_write => {}
            _ => *kept = Some(access),
        }
        Ok(())
    }
}
