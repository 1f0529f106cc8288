//! The mutable borrows that a thread may still be writing through.

use std::panic::Location;

use super::{Element, Fault, Observer};

struct Borrow {
    element: Element,
    location: &'static Location<'static>,
    /// The element when this thread last started to run, or made the borrow.
    before: Vec<u8>,
    is_noted: bool,
}

/// The latest borrow of each array. The next one of that array ends it.
#[derive(Default)]
pub(in crate::cpu) struct Borrows {
    open: Vec<Borrow>,
    /// The buffers whose address this thread has taken.
    raw: Vec<usize>,
    after: Vec<u8>,
}

impl Borrow {
    fn note(&mut self, observer: Observer<'_>, after: &mut Vec<u8>) -> Result<(), Fault> {
        self.element.copy_to(after);
        if std::mem::replace(&mut self.is_noted, true) && self.before == *after {
            return Ok(());
        }
        observer.borrowed(self.element, self.location, [&self.before, after])
    }
}

impl Borrows {
    /// Ends the borrow of the array at this address, if there is one.
    pub(in crate::cpu) fn close(
        &mut self,
        observer: Observer<'_>,
        array: usize,
    ) -> Result<(), Fault> {
        let same = self.open.iter().position(|borrow| borrow.element.array == array);
        same.map_or(Ok(()), |at| self.open.swap_remove(at).note(observer, &mut self.after))
    }

    pub(in crate::cpu) fn open(&mut self, element: Element, location: &'static Location<'static>) {
        let mut before = Vec::new();
        element.copy_to(&mut before);
        self.open.push(Borrow { element, location, before, is_noted: false });
    }

    /// Notes that the thread takes the address of a buffer.
    pub(in crate::cpu) fn take_address(
        &mut self,
        observer: Observer<'_>,
        array: usize,
    ) -> Result<(), Fault> {
        if !self.raw.contains(&array) {
            self.raw.push(array);
        }
        self.close(observer, array)
    }

    /// Notes what was written so far, before other threads run.
    ///
    /// A borrow stays open only where no raw pointer can reach its element, as an atomic through one
    /// would pass for a plain write. A cast reaches any shared array.
    pub(in crate::cpu) fn pause(&mut self, observer: Observer<'_>) -> Result<(), Fault> {
        self.open.iter_mut().try_for_each(|borrow| borrow.note(observer, &mut self.after))?;
        self.open.retain(|Borrow { element, .. }| {
            !element.is_shared && !self.raw.contains(&element.array)
        });
        Ok(())
    }

    /// Leaves out what the other threads wrote meanwhile.
    pub(in crate::cpu) fn resume(&mut self) {
        self.open.iter_mut().for_each(|borrow| borrow.element.copy_to(&mut borrow.before));
    }

    pub(in crate::cpu) fn close_all(&mut self, observer: Observer<'_>) -> Result<(), Fault> {
        self.pause(observer).inspect(|()| self.open.clear())
    }
}
