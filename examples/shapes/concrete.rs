//! A library of concrete kernels. They are finalized once, however many programs use them.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    //! The kernels, for callers that hold their own buffers.

    use super::*;

    /// Writes the square of each index.
    #[kernel]
    pub fn squares(mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let i = index.get() as u32;
        if let Some(out) = output.get_mut(index) {
            *out = i * i;
        }
    }
}

/// The sum of the first `count` squares, from zero, on the device that the environment names.
pub fn sum_of_squares(count: u32) -> Result<u32, cukiln::Error> {
    let device = Device::from_env()?;
    let mut squares = device.zeros::<u32>(count as usize)?;
    kernels::load(&device)?.squares(LaunchConfig::for_num_elems(count), &mut squares)?;
    Ok(squares.to_vec()?.iter().sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cuda_module]
    mod only_in_tests {
        use super::*;

        #[kernel]
        pub fn roots(squares: &[u32], mut output: DisjointSlice<u32>) {
            let index = thread::index_1d();
            let i = index.get();
            if let Some(out) = output.get_mut(index) {
                *out = (squares[i] as f32).sqrt() as u32;
            }
        }
    }

    #[test]
    fn a_test_kernel_undoes_the_library_kernel() -> Result<(), cukiln::Error> {
        let device = Device::from_env()?;
        let config = LaunchConfig::for_num_elems(100);
        let (mut squares, mut roots) = (device.zeros::<u32>(100)?, device.zeros::<u32>(100)?);
        kernels::load(&device)?.squares(config, &mut squares)?;
        only_in_tests::load(&device)?.roots(config, &squares, &mut roots)?;
        assert_eq!(roots.to_vec()?, (0..100).collect::<Vec<_>>());
        Ok(())
    }
}
