//! Monte Carlo, molecular forces and clustering.

use std::f32::consts::TAU;

use cukiln::prelude::*;

use super::vec3::Vec3;

cukiln::launchers!();

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Market {
    pub spot: f32,
    pub strike: f32,
    pub rate: f32,
    pub volatility: f32,
    pub steps: u32,
}

/// The payoff of an option on the mean price, along one path a thread.
#[kernel]
pub fn monte_carlo(market: Market, mut payoffs: DisjointSlice<f32>) {
    let Market { spot, strike, rate, volatility, steps } = market;
    let step = 1.0 / steps as f32;
    let (drift, spread) = ((rate - 0.5 * volatility * volatility) * step, volatility * step.sqrt());
    for (path, out) in payoffs.iter_mut() {
        let mut random = fastrand::Rng::with_seed(path as u64);
        let mut uniform = || ((random.u32(..) >> 8) + 1) as f32 / 16_777_216.0;
        let prices = (0..steps).scan(spot, |price, _| {
            let normal = (-2.0 * uniform().ln()).sqrt() * (TAU * uniform()).cos();
            *price *= (drift + spread * normal).exp();
            Some(*price)
        });
        *out = (prices.sum::<f32>() * step - strike).max(0.0) * (-rate).exp();
    }
}

/// Lennard-Jones forces in a periodic box. `neighbours` has a row of one for each atom, for each slot.
#[kernel]
pub fn molecular_forces(
    positions: &[Vec3],
    neighbours: &[u32],
    side: f32,
    mut forces: DisjointSlice<[f32; 3]>,
) {
    for (atom, out) in forces.iter_mut() {
        let own = positions[atom];
        let pair = |other: &u32| {
            let apart =
                (own - positions[*other as usize]).map(|it| it - side * (it / side).round());
            let squared = apart.dot(apart);
            (squared > 0.0 && squared < 6.25).then(|| {
                let inverse = squared.recip();
                let sixth = inverse.powi(3);
                apart * (24.0 * inverse * sixth * (2.0 * sixth - 1.0))
            })
        };
        *out = neighbours
            .iter()
            .skip(atom)
            .step_by(positions.len())
            .filter_map(pair)
            .sum::<Vec3>()
            .to_array();
    }
}

#[kernel]
pub fn nearest_centre(points: &[[f32; 8]], centres: &[[f32; 8]], mut labels: DisjointSlice<u32>) {
    for (index, out) in labels.iter_mut() {
        let point = points[index];
        let distance =
            |centre: &[f32; 8]| point.iter().zip(centre).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
        let nearest = centres.iter().map(distance).enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        *out = nearest.map_or(0, |(label, _)| label as u32);
    }
}
