//! Holds the kernels of `paths.rs` to the same functions on the host.

use cukiln::Error;

use crate::paths::{self, kernels::load};
use crate::{BLOCK, Case, words};

impl Case {
    pub fn paths(mut self) -> Result<(), Error> {
        let module = load(&self.device)?;
        for len in (0..40).map(|it| it / 2) {
            let (table, steps) = (std::array::from_fn(|_| fastrand::u32(..)), words(len));
            let buffers = (self.device.upload(&[table])?, self.device.upload(&steps)?);
            module.walks(BLOCK, &buffers.0, &buffers.1, &mut self.output)?;
            self.expect(|rank| paths::walk(&table, &steps, rank as u32))?;
            module.searches(BLOCK, &buffers.0, &buffers.1, &mut self.output)?;
            self.expect(|rank| paths::search(&table, &steps, rank as u32))?;
            module.together(BLOCK, &buffers.0, &buffers.1, 9, &mut self.output)?;
            self.expect(|_| paths::search(&table, &steps, 9))?;
        }
        Ok(())
    }
}
