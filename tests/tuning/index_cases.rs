//! Holds the kernels of `indices.rs` to the same functions on the host.

use cukiln::{Error, LaunchConfig};

use crate::indices::{self, Step, kernels::load};
use crate::kernels::THREADS;
use crate::{BLOCK, Case, assert_panics, words};

/// A grid with a thread for each element, and one that must go round four times.
const GRIDS: [LaunchConfig; 2] = [BLOCK, LaunchConfig::linear(1, THREADS as u32 / 4)];

/// Words next to each power of two, and to the floats at which `round` or a cast changes its ways.
fn edges() -> Vec<u32> {
    let floats = [0.5f32, 1.5, 2.5, 4_194_304.5, 8_388_608.0, f32::INFINITY];
    let limits = [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| 2f32.powi(bits));
    let floats = floats.into_iter().chain(limits).flat_map(|it| [it, -it]).map(f32::to_bits);
    let centres = [0, 2, 1 << 16, 1 << 30, 1 << 31, 3 << 30].into_iter().chain(floats);
    centres.flat_map(|it: u32| [it.wrapping_sub(1), it, it + 1]).chain(words(8)).collect()
}

impl Case {
    pub fn indices(mut self) -> Result<(), Error> {
        let (module, host) = (load(&self.device)?, words(THREADS * THREADS));
        let input = self.device.upload(&host)?;
        for (grid, side) in GRIDS.into_iter().flat_map(|it| [1, 2, 5, 6, 32].map(|side| (it, side)))
        {
            module.filters(grid, &input, side, &mut self.output)?;
            self.expect(|rank| indices::around(&host, side, rank))?;
        }
        let wide = words(3 << 16);
        let wide_input = self.device.upload(&wide)?;
        for (grid, side) in GRIDS.into_iter().flat_map(|it| [6, 7, 32].map(|side| (it, side))) {
            module.torus(grid, &input, side, &mut self.output)?;
            self.expect(|rank| indices::wrapped(&host, side, rank))?;
        }
        for side in [(1 << 15) - 1, 1 << 15, 1 << 16] {
            module.filters(BLOCK, &wide_input, side, &mut self.output)?;
            self.expect(|rank| indices::around(&wide, side, rank))?;
        }

        let edges = edges();
        let pairs = Vec::from_iter(edges.iter().flat_map(|a| edges.iter().map(|b| [*a, *b])));
        let mut results = self.device.zeros::<[u32; 3]>(pairs.len())?;
        let (grid, uploaded) =
            (LaunchConfig::for_num_elems(pairs.len()), self.device.upload(&pairs)?);
        let mut casts = self.device.zeros::<[u32; 2]>(pairs.len())?;
        module.casts(grid, &uploaded, &mut casts)?;
        for (&[a, b], result) in pairs.iter().zip(casts.to_vec()?) {
            assert_eq!(result, [indices::cast(a, b), indices::undivided(a, b)], "{a:#x}, {b:#x}");
        }
        module.words(grid, &uploaded, &mut results)?;
        for ([a, b], result) in pairs.into_iter().zip(results.to_vec()?) {
            let expected = [indices::of_words(a, b), indices::ordered(a, b), indices::rounded(a)];
            assert_eq!(result, expected, "{a:#x}, {b:#x}");
        }

        for (len, weights) in [(0, 0), (1, 9), (31, 31), (36, 35), (57, 90), (200, 200)] {
            let picked = Vec::from_iter(words(len).iter().map(|it| it % host.len() as u32));
            let weights = words(weights);
            let buffers = [self.device.upload(&picked)?, self.device.upload(&weights)?];
            module.fifths(BLOCK, &input, &buffers[0], &buffers[1], &mut self.output)?;
            self.expect(|rank| indices::every_fifth(&host, &picked, &weights, rank))?;
        }

        let step =
            |it: &u32| [Step::Add(*it), Step::Divide(it % 7), Step::Turn(*it)][*it as usize % 3];
        let steps = Vec::from_iter(words(20).iter().map(step));
        module.steps(BLOCK, &self.device.upload(&steps)?, &mut self.output)?;
        self.expect(|rank| indices::stepped(&steps, rank as u32))
    }

    /// Of the last row that is read, only the last pixel is missing.
    pub fn last_pixel(mut self) -> Result<(), Error> {
        let (module, side) = (load(&self.device)?, THREADS + 5);
        let needed = 2 * side + THREADS + 2;
        module.filters(BLOCK, &self.device.upload(&words(needed))?, side, &mut self.output)?;
        let input = self.device.upload(&words(needed - 1))?;
        assert_panics(module.filters(BLOCK, &input, side, &mut self.output));
        Ok(())
    }

    /// In 32 bits this side would be 6, with which all pixels exist.
    pub fn long_rows(mut self) -> Result<(), Error> {
        let (module, input) = (load(&self.device)?, self.device.upload(&words(36))?);
        module.filters(BLOCK, &input, 6, &mut self.output)?;
        assert_panics(module.filters(BLOCK, &input, (1 << 32) + 6, &mut self.output));
        Ok(())
    }
}
