//! Holds the kernels of `loops.rs` to the same functions on the host.

use cukiln::Error;
use cukiln::parts::Chunks;

use crate::kernels::THREADS;
use crate::loops::{self, kernels::load};
use crate::{BLOCK, Case, assert_panics, words};

/// The longest loop, which is the last thread's.
const LONGEST: usize = THREADS - 1;

fn indices_below(len: usize) -> Vec<u32> {
    words(LONGEST).into_iter().map(|it| it % len as u32).collect()
}

impl Case {
    pub fn loops(mut self) -> Result<(), Error> {
        let module = load(&self.device)?;
        for len in [1, 2, 3, 4, 5, 7, 8, 9, 31, 33, 100, 1000] {
            let (host, picked) = (words(len), indices_below(len));
            let (input, indices) = (self.device.upload(&host)?, self.device.upload(&picked)?);
            module.columns(BLOCK, &input, &mut self.output)?;
            self.expect(|rank| loops::column(&host, rank + 1))?;
            for first in [0, 3, len, (1 << 32) - 5, usize::MAX - 6, usize::MAX] {
                module.rings(BLOCK, &input, first, &mut self.output)?;
                self.expect(|rank| loops::ring(&host, first, rank))?;
                module.gathers(BLOCK, &input, &indices, first, &mut self.output)?;
                self.expect(|rank| loops::gather(&host, &picked, first, rank))?;
            }
            let mut output = self.device.zeros(2 * len)?;
            module.copies(BLOCK, &input, Chunks::new(&mut output, 2 * len))?;
            let mut expected = Vec::from_iter((0..2 * len).map(|at| host[at / 2] ^ at as u32));
            assert_eq!(output.to_vec()?, expected);
            module.chains(BLOCK, 2, Chunks::new(&mut output, 2 * len))?;
            loops::chain(&mut expected, 2);
            assert_eq!(output.to_vec()?, expected);
            let ended = [&host[..], &[0]].concat();
            module.searches(BLOCK, &self.device.upload(&ended)?, &mut self.output)?;
            self.expect(|rank| loops::until_zero(&ended, rank))?;
        }
        Ok(())
    }

    pub fn last_index(mut self) -> Result<(), Error> {
        let (module, host) = (load(&self.device)?, words(LONGEST + 2));
        let input = self.device.upload(&host)?;
        module.runs(BLOCK, &input, 2, &mut self.output)?;
        self.expect(|rank| host[2..][..rank].iter().copied().fold(0, u32::wrapping_add))?;
        assert_panics(module.runs(BLOCK, &input, 3, &mut self.output));
        Ok(())
    }

    pub fn gathered_index(mut self) -> Result<(), Error> {
        let (module, input) = (load(&self.device)?, self.device.upload(&words(9))?);
        let mut picked = indices_below(9);
        picked[2] = 9;
        let indices = self.device.upload(&picked)?;
        module.gathers(BLOCK, &input, &indices, 3, &mut self.output)?;
        assert_panics(module.gathers(BLOCK, &input, &indices, 0, &mut self.output));
        Ok(())
    }
}
