//! Holds the kernels of `arithmetic.rs` to the same functions on the host.

use cukiln::{Error, LaunchConfig};

use crate::arithmetic::{self, kernels::load};
use crate::kernels::THREADS;
use crate::{BLOCK, Case, words};

impl Case {
    pub fn arithmetic(self) -> Result<(), Error> {
        let centres = [1, 4, 1 << 31, 1 << 32, u64::MAX / 3, 1 << 63, u64::MAX - 1];
        let edges = centres.into_iter().flat_map(|it| [it - 1, it, it + 1]);
        let edges = Vec::from_iter(edges.chain((0..16).map(|it| fastrand::u64(..) >> (4 * it))));
        let pairs = Vec::from_iter(edges.iter().flat_map(|a| edges.iter().map(|b| [*a, *b])));
        let (module, grid) = (load(&self.device)?, LaunchConfig::for_num_elems(pairs.len()));
        let (input, mut results) = (self.device.upload(&pairs)?, self.device.zeros(pairs.len())?);
        let of_each = |function: &dyn Fn(u64, u64) -> u64| {
            Vec::from_iter(pairs.iter().map(|it| function(it[0], it[1])))
        };
        for number in [0, 1, 2, 77, u32::MAX] {
            module.quotients(grid, &input, number, &mut results)?;
            assert_eq!(results.to_vec()?, of_each(&|a, b| arithmetic::divided(a, b, number)));
            module.powers(grid, &input, number, &mut results)?;
            assert_eq!(results.to_vec()?, of_each(&|a, b| arithmetic::power(a, number, b.max(1))));
        }

        let mut sums = self.device.zeros(pairs.len())?;
        module.weights(grid, &input, &mut sums)?;
        for (&[a, b], sums) in pairs.iter().zip(sums.to_vec()?) {
            assert_eq!(sums, arithmetic::weighed(a as u32, (b >> 32) as u32), "{a:#x}, {b:#x}");
        }

        let (values, mut least) = (words(50), self.device.zeros(THREADS)?);
        module.roots(BLOCK, &self.device.upload(&values)?, &mut least)?;
        let expected =
            (0..THREADS).map(|rank| arithmetic::least_root(&values, (rank << 27) as f32));
        assert_eq!(least.to_vec()?, Vec::from_iter(expected));
        Ok(())
    }
}
