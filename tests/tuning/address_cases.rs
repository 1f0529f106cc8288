//! Holds the kernels of `addresses.rs` to the same functions on the host.

use std::array::from_fn;

use cukiln::Error;

use crate::addresses::kernels::{WIDTH, Window, load};
use crate::addresses::{self, lower};
use crate::kernels::THREADS;
use crate::{BLOCK, Case, assert_panics, words};

const ROWS: usize = 9;
/// The last thread's column of the last row is the last element.
const TABLE_LEN: usize = (ROWS - 1) * WIDTH + THREADS;

fn ids(len: usize) -> Vec<u32> {
    words(len).iter().map(|it| it % ROWS as u32).collect()
}

impl Case {
    pub fn addresses(mut self) -> Result<(), Error> {
        let (module, host) = (load(&self.device)?, words(TABLE_LEN));
        let input = self.device.upload(&host)?;
        module.skips(BLOCK, &input, &mut self.output)?;
        self.expect(|rank| addresses::after_skips(&host, 7 * rank))?;
        for len in 0..20 {
            let (ids, first) = (ids(len), len as u32);
            module.columns(BLOCK, &input, &self.device.upload(&ids)?, &mut self.output)?;
            self.expect(|rank| addresses::of_column(&host, &ids, rank))?;

            module.runs(BLOCK, &input, first, &mut self.output)?;
            self.expect(|rank| addresses::of_run(&host, first, rank as u32))?;

            let mut bounds =
                Vec::from_iter(words(THREADS + 1).iter().map(|it| it % (1 + 9 * first)));
            bounds.sort_unstable();
            module.finds(BLOCK, &input, &self.device.upload(&bounds)?, &mut self.output)?;
            self.expect(|rank| addresses::first_even(&host, bounds[rank], bounds[rank + 1]))?;

            let triples = &host.as_chunks().0[..3 * len];
            let uploaded = self.device.upload(triples)?;
            for step in [1, 2, 7, 32, 1 << 32, usize::MAX / 12, usize::MAX / 12 + 2, usize::MAX] {
                module.strides(BLOCK, &uploaded, step, &mut self.output)?;
                self.expect(|rank| addresses::of_strides(triples, rank, step))?;
            }
        }
        Ok(())
    }

    /// Each of the two slices starts at each word of 16 bytes.
    pub fn odd_starts(self) -> Result<(), Error> {
        let (module, host) = (load(&self.device)?, words(12 * THREADS + 3));
        let (input, mut results) = (self.device.upload(&host)?, self.device.zeros(THREADS)?);
        for [left, right] in (0..16).map(|it| [it / 4, it % 4]) {
            module.rows(BLOCK, &input.slice(left..)?, &input.slice(right..)?, &mut results)?;
            let expected: [_; THREADS] =
                from_fn(|it| addresses::of_row(&host[left..], &host[right..], it));
            assert_eq!(results.to_vec()?, expected, "{left}, {right}");

            let (parts, window) =
                ([input.slice(left..)?, input.slice(right..)?], Window { start: 5, rows: THREADS });
            // SAFETY: both slices have hundreds of words.
            unsafe { module.leading(BLOCK, &parts[0], &parts[1], window, &mut results) }?;
            let salted =
                expected.map(|row| from_fn(|at| row[at] ^ host[left + at] ^ host[right + 5]));
            assert_eq!(results.to_vec()?, salted, "{left}, {right}");
        }
        Ok(())
    }

    /// Only the last thread fails, in the iteration that `at` says: one of a batch, or the last.
    pub fn last_column(mut self, at: usize) -> Result<(), Error> {
        let (module, input) = (load(&self.device)?, self.device.upload(&words(TABLE_LEN - 1))?);
        let mut ids = [ROWS as u32 - 2; 11];
        module.columns(BLOCK, &input, &self.device.upload(&ids)?, &mut self.output)?;
        ids[at] += 1;
        assert_panics(module.columns(BLOCK, &input, &self.device.upload(&ids)?, &mut self.output));
        Ok(())
    }

    /// The table is too short for any id in the last thread's column.
    pub fn no_column(mut self) -> Result<(), Error> {
        let (module, input) = (load(&self.device)?, self.device.upload(&words(THREADS - 1))?);
        module.columns(BLOCK, &input, &self.device.upload(&ids(0))?, &mut self.output)?;
        assert_panics(module.columns(BLOCK, &input, &self.device.upload(&[0])?, &mut self.output));
        Ok(())
    }

    pub fn last_thread(mut self) -> Result<(), Error> {
        let module = load(&self.device)?;
        let mut tile: [u32; 64] = from_fn(|it| (it + it / 32 * 68) as u32);
        for (span, own) in
            [4, 1, 16].into_iter().flat_map(|it| (0..THREADS).map(move |own| (it, own)))
        {
            let low = lower(own, span);
            (tile[low], tile[low + span]) = (3 * tile[low + span], tile[low] ^ 5);
        }
        module.butterflies(BLOCK, false, &mut self.output)?;
        self.expect(|rank| tile[rank])?;
        assert_panics(module.butterflies(BLOCK, true, &mut self.output));
        Ok(())
    }
}
