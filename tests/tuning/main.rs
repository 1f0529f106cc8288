//! Runs the case that its argument names. Each has its own process, as a trap ends a GPU context.

mod address_cases;
mod addresses;
mod arithmetic;
mod arithmetic_cases;
mod index_cases;
mod indices;
#[allow(clippy::module_inception)]
mod kernels;
mod loop_cases;
mod loops;
mod path_cases;
mod paths;

use cukiln::prelude::*;
use cukiln::{Error, ErrorKind};

use crate::kernels::kernels::{LoadedModule, load};
use crate::kernels::{THREADS, mix};

const BLOCK: LaunchConfig = LaunchConfig::linear(1, THREADS as u32);

struct Case {
    device: Device,
    module: LoadedModule,
    output: DeviceBuffer<u32>,
}

fn words(len: usize) -> Vec<u32> {
    std::iter::repeat_with(|| fastrand::u32(..)).take(len).collect()
}

fn assert_panics(launch: Result<(), Error>) {
    assert_eq!(launch.map_err(|error| error.kind()), Err(ErrorKind::KernelFailed));
}

impl Case {
    fn expect(&self, of_rank: impl Fn(usize) -> u32) -> Result<(), Error> {
        assert_eq!(self.output.to_vec()?, Vec::from_iter((0..THREADS).map(of_rank)));
        Ok(())
    }

    fn one_shard(mut self) -> Result<(), Error> {
        assert_eq!(cukiln::__private::loaded_images(&self.device)?, [""; 0]);
        for (rows, is_inner) in [(1, 0), (2, 1), (u32::MAX, 1)] {
            self.module.narrow(BLOCK, &mut self.output, rows)?;
            assert_eq!(self.output.to_vec()?, [is_inner; THREADS]);
        }
        let loaded = cukiln::__private::loaded_images(&self.device)?;
        assert_eq!(loaded.len(), usize::from(self.device.is_gpu()), "{loaded:?}");
        Ok(())
    }

    /// The step after the last lies outside the slice, by a little or by half the address space.
    fn read_ahead(mut self) -> Result<(), Error> {
        let strides = [0, 1, THREADS, 1000, 1 << 40, 1 << 61, 1 << 62, usize::MAX];
        for (stride, steps) in strides.into_iter().flat_map(|it| [0, 1, 2, 9].map(|n| (it, n))) {
            let indices = (0..steps as usize).flat_map(|step| {
                (0..THREADS).map(move |rank| step.wrapping_mul(stride).wrapping_add(rank))
            });
            let needed = indices.clone().max().map_or(0, |last| last.saturating_add(1));
            for len in [0, fastrand::usize(..100), needed.min(10_000)] {
                let host = words(len);
                let input = self.device.upload(&host)?;
                let values = indices.clone().map(|index| host.get(index).copied().unwrap_or(7));
                let (expected, case) = ([mix(0, values); THREADS], (stride, steps, len));
                self.module.padded(BLOCK, &input, &mut self.output, steps, stride)?;
                assert_eq!(self.output.to_vec()?, expected, "{case:?}");
                if len >= needed {
                    self.module.checked(BLOCK, &input, &mut self.output, steps, stride)?;
                    assert_eq!(self.output.to_vec()?, expected, "{case:?}");
                }
            }
        }
        Ok(())
    }

    fn local_atomics(mut self) -> Result<(), Error> {
        let mut counter = self.device.zeros::<u32>(1)?;
        self.module.local_atomics(BLOCK, &mut counter, &mut self.output)?;
        let expected = [[13; 8].as_slice(), &[113; 9], &[1113; 15]].concat();
        assert_eq!((counter.to_vec()?, self.output.to_vec()?), (vec![800], expected));
        Ok(())
    }

    fn past_the_end(mut self) -> Result<(), Error> {
        let input = self.device.upload(&words(3 * THREADS - 1))?;
        self.module.checked(BLOCK, &input, &mut self.output, 2, THREADS)?;
        assert_panics(self.module.checked(BLOCK, &input, &mut self.output, 3, THREADS));
        Ok(())
    }

    fn wrapped_index(mut self) -> Result<(), Error> {
        let input = self.device.upload(&[1, 2])?;
        self.module.wrapping(BLOCK, &input, &mut self.output, 0)?;
        assert_eq!(self.output.to_vec()?, [3; THREADS]);
        let error = self.module.wrapping(BLOCK, &input, &mut self.output, usize::MAX).unwrap_err();
        assert!(error.to_string().contains("panicked"), "{error}");
        Ok(())
    }

    fn neighbours(mut self) -> Result<(), Error> {
        let host = words(THREADS + 3);
        let input = self.device.upload(&host)?;
        self.module.neighbours(BLOCK, &input, &mut self.output, 0)?;
        let expected: Vec<_> = host.windows(4).map(|it| it[0] ^ it[1] ^ it[3]).collect();
        assert_eq!(self.output.to_vec()?, expected);
        assert_panics(self.module.neighbours(BLOCK, &input, &mut self.output, 1));
        Ok(())
    }
}

fn main() -> Result<(), Error> {
    fastrand::seed(1);
    let device = Device::from_env()?;
    let case = Case { module: load(&device)?, output: device.zeros(THREADS)?, device };
    match std::env::args().nth(1).as_deref() {
        Some("local_atomics") => case.local_atomics(),
        Some("one_shard") => case.one_shard(),
        Some("read_ahead") => case.read_ahead(),
        Some("past_the_end") => case.past_the_end(),
        Some("wrapped_index") => case.wrapped_index(),
        Some("neighbours") => case.neighbours(),
        Some("loops") => case.loops(),
        Some("last_index") => case.last_index(),
        Some("gathered_index") => case.gathered_index(),
        Some("indices") => case.indices(),
        Some("paths") => case.paths(),
        Some("last_pixel") => case.last_pixel(),
        Some("long_rows") => case.long_rows(),
        Some("addresses") => case.addresses(),
        Some("odd_starts") => case.odd_starts(),
        Some("batched_column") => case.last_column(5),
        Some("last_column") => case.last_column(10),
        Some("no_column") => case.no_column(),
        Some("last_thread") => case.last_thread(),
        Some("arithmetic") => case.arithmetic(),
        other => panic!("there is no case {other:?}"),
    }
}
