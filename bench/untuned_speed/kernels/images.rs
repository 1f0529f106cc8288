//! Filters over square images.

use cukiln::prelude::*;

cukiln::launchers!();

#[derive(Clone, Copy, Default)]
#[repr(C, align(4))]
pub struct Rgba(pub [u8; 4]);

struct Image<'a, T> {
    pixels: &'a [T],
    side: usize,
}

impl<T: Copy> Image<'_, T> {
    /// Past an edge, it repeats that edge.
    fn near(&self, index: usize, dx: isize, dy: isize) -> T {
        let clamp = |at: usize, by: isize| at.saturating_add_signed(by).min(self.side - 1);
        self.pixels[clamp(index / self.side, dy) * self.side + clamp(index % self.side, dx)]
    }
}

#[kernel]
pub fn gaussian_blur(pixels: &[Rgba], side: usize, mut blurred: DisjointSlice<Rgba>) {
    const WEIGHTS: [u32; 5] = [1, 4, 6, 4, 1];
    let image = Image { pixels, side };
    for (index, out) in blurred.iter_mut() {
        let mut sums = [0; 4];
        for (dy, down) in (-2..=2).zip(WEIGHTS) {
            for (dx, across) in (-2..=2).zip(WEIGHTS) {
                for (sum, channel) in sums.iter_mut().zip(image.near(index, dx, dy).0) {
                    *sum += down * across * u32::from(channel);
                }
            }
        }
        *out = Rgba(sums.map(|sum| ((sum + 128) / 256) as u8));
    }
}

#[kernel]
pub fn median_filter(pixels: &[u16], side: usize, mut medians: DisjointSlice<u16>) {
    let image = Image { pixels, side };
    for (index, out) in medians.iter_mut() {
        let mut window: [u16; 9] =
            std::array::from_fn(|at| image.near(index, at as isize % 3 - 1, at as isize / 3 - 1));
        for low in 0..5 {
            for high in low + 1..9 {
                (window[low], window[high]) =
                    (window[low].min(window[high]), window[low].max(window[high]));
            }
        }
        *out = window[4];
    }
}
