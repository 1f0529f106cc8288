//! Five more kernels. They came after the others, and some of codegen's steps have had them in view.

use cukiln::prelude::*;

cukiln::launchers!();

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Right {
    Call,
    Put,
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Contract {
    pub spot: f32,
    pub strike: f32,
    pub years: f32,
    pub right: Right,
}

/// Abramowitz and Stegun's approximation 26.2.17.
fn normal_cdf(x: f32) -> f32 {
    const TERMS: [f32; 5] = [0.319_381_53, -0.356_563_78, 1.781_477_9, -1.821_256, 1.330_274_4];
    let t = (1.0 + 0.231_641_9 * x.abs()).recip();
    let series = TERMS.iter().rev().fold(0.0, |sum, term| (sum + term) * t);
    let tail = 0.398_942_3 * (-0.5 * x * x).exp() * series;
    if x > 0.0 { 1.0 - tail } else { tail }
}

#[kernel]
pub fn black_scholes(contracts: &[Contract], mut prices: DisjointSlice<f32>) {
    let (rate, volatility) = (0.02, 0.3);
    for (index, price) in prices.iter_mut() {
        let Contract { spot, strike, years, right } = contracts[index];
        let spread = volatility * years.sqrt();
        let high = ((spot / strike).ln() + rate * years) / spread + 0.5 * spread;
        let owed = strike * (-rate * years).exp();
        let call = spot * normal_cdf(high) - owed * normal_cdf(high - spread);
        *price = match right {
            Right::Call => call,
            Right::Put => call - spot + owed,
        };
    }
}

#[kernel]
pub fn rotate_image(pixels: &[f32], side: usize, mut rotated: DisjointSlice<f32>) {
    let (sin, cos, middle) = (0.28, 0.96, side as f32 / 2.0);
    let pixel = |x: f32, y: f32| {
        let inside = |at: f32| usize::try_from(at as i32).ok().filter(|at| *at < side);
        Some(pixels[inside(y)? * side + inside(x)?])
    };
    for (index, out) in rotated.iter_mut() {
        let (dx, dy) = ((index % side) as f32 - middle, (index / side) as f32 - middle);
        let (x, y) = (middle + cos * dx - sin * dy, middle + sin * dx + cos * dy);
        let (left, top) = (x.floor(), y.floor());
        let row = |y: f32| {
            let [a, b] = [left, left + 1.0].map(|x| pixel(x, y).unwrap_or(0.0));
            a + (b - a) * (x - left)
        };
        let (above, below) = (row(top), row(top + 1.0));
        *out = above + (below - above) * (y - top);
    }
}

#[kernel]
pub fn game_of_life(cells: &[u8], side: usize, mut next: DisjointSlice<u8>) {
    let around = |at: usize| {
        [at.checked_sub(1).unwrap_or(side - 1), at, if at + 1 == side { 0 } else { at + 1 }]
    };
    for (index, out) in next.iter_mut() {
        let (rows, columns) = (around(index / side), around(index % side));
        let alive: u8 =
            rows.iter().flat_map(|y| columns.iter().map(move |x| cells[y * side + x])).sum();
        *out = matches!((alive, cells[index]), (3, _) | (4, 1)).into();
    }
}

#[kernel]
pub fn crc32(words: &[u32], table: &[u32], mut sums: DisjointSlice<u32>) {
    let per_message = words.len() / sums.len();
    for (index, sum) in sums.iter_mut() {
        let message = &words[index * per_message..][..per_message];
        let bytes = message.iter().flat_map(|word| word.to_le_bytes());
        *sum = !bytes.fold(!0, |crc, byte| table[usize::from(crc as u8 ^ byte)] ^ (crc >> 8));
    }
}

#[derive(Clone, Copy, Default)]
struct Attacks {
    columns: u32,
    rising: u32,
    falling: u32,
}

impl Attacks {
    const SIDE: usize = 12;

    fn free(self) -> u32 {
        !(self.columns | self.rising | self.falling) & ((1 << Self::SIDE) - 1)
    }

    fn after(self, queen: u32) -> Option<Self> {
        (self.free() & queen != 0).then_some(Self {
            columns: self.columns | queen,
            rising: (self.rising | queen) << 1,
            falling: (self.falling | queen) >> 1,
        })
    }
}

/// An index gives the queens of the first five rows.
#[kernel]
pub fn count_queens(mut counts: DisjointSlice<u32>) {
    const LEFT: usize = Attacks::SIDE - 5;
    for (index, count) in counts.iter_mut() {
        let mut given = (0..5).map(|row| 1 << (index / Attacks::SIDE.pow(row) % Attacks::SIDE));
        let Some(start) = given.try_fold(Attacks::default(), Attacks::after) else { continue };
        let mut stack = [(start, start.free()); LEFT];
        let (mut depth, mut found) = (1, 0);
        while depth > 0 {
            let (attacks, untried) = &mut stack[depth - 1];
            let queen = *untried & untried.wrapping_neg();
            *untried ^= queen;
            match attacks.after(queen) {
                None => depth -= 1,
                Some(_) if depth == LEFT => found += 1,
                Some(next) => {
                    stack[depth] = (next, next.free());
                    depth += 1;
                }
            }
        }
        *count = found;
    }
}
