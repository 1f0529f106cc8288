//! Each kernel's inputs and launch.

use std::array::from_fn;

use cukiln::Arg;
use cukiln::half::{bf16, f16};
use cukiln::parts::Chunks;
use cukiln::prelude::*;
use cukiln::vector::{Bf16x8, F32x4, U8x16, U32x4};
use fastrand::Rng;

use crate::contest::{Bench, Case};
use crate::kernels::vec3::Vec3;
use crate::kernels::{
    graphs, images, later, models, numbers, physics, rays, signals, sorting, text, unseen,
};
use crate::{Result, scenes};

const EXACT: f64 = 0.0;
const ROUNDING: f64 = 1e-4;
/// A few results may round the other way, to `bf16` or to another of two nearly equal choices.
const TIES: f64 = 0.005;
/// A path that rounds another way may go on to hit other things.
const CHAOS: f64 = 0.1;

/// Buffers come before the semicolon, and values after it. The output is a `DisjointSlice` with a thread
/// for each element, or has a length and is in chunks that each have some threads.
macro_rules! contest {
    ($bench:ident, $module:ident::$name:ident($($buffer:ident),*; $($value:ident),*), $len:expr, $tolerance:expr) => {
        contest!(@ $bench, $module::$name($($buffer),*; $($value),*), $len, $tolerance, LaunchConfig::for_num_elems($len), |out| out)
    };
    ($bench:ident, $module:ident::$name:ident($($buffer:ident),*;), $len:expr, $tolerance:expr, chunks of $chunk:expr, $threads:expr) => {{
        let block = $threads.max(256);
        let config = LaunchConfig::linear(($len / $chunk * $threads / block) as u32, block as u32);
        contest!(@ $bench, $module::$name($($buffer),*;), $len, $tolerance, config, |out| Chunks::new(out, $chunk))
    }};
    (@ $bench:ident, $module:ident::$name:ident($($buffer:ident),*; $($value:ident),*), $len:expr, $tolerance:expr, $config:expr, |$out:ident| $output:expr) => {{
        let module = $module::load(&$bench.device)?;
        $bench.contest(
            Case { name: stringify!($name), config: $config, len: $len, tolerance: $tolerance },
            |config, $out| module.$name(config, $(&$buffer,)* $($value,)* $output),
            || vec![$(Arg::slice(&$buffer),)* $(Arg::value(&$value)),*],
        )?
    }};
}

fn float(random: &mut Rng) -> f32 {
    2.0 * random.f32() - 1.0
}

fn of_rays(bench: &mut Bench, random: &mut Rng) -> Result {
    let (side, (nodes, spheres)) = (1024usize, scenes::spheres(random, 4096));
    let (nodes, spheres) = (bench.device.upload(&nodes)?, bench.device.upload(&spheres)?);
    contest!(bench, rays::path_tracer(nodes, spheres; side), side * side, CHAOS);
    let solids = bench.upload(24, |_| scenes::solid(random))?;
    contest!(bench, rays::ray_marcher(solids; side), side * side, TIES);
    Ok(())
}

fn of_graphs(bench: &mut Bench, random: &mut Rng) -> Result {
    let rows = 1 << 19;
    let (starts, columns) = scenes::graph(random, rows as u32);
    let values = bench.upload(columns.len(), |_| float(random))?;
    let (starts, columns) = (bench.device.upload(&starts)?, bench.device.upload(&columns)?);
    let (x, dense) =
        (bench.upload(rows, |_| float(random))?, bench.upload(32 * rows, |_| float(random))?);
    contest!(bench, graphs::sparse_mat_vec(starts, columns, values, x;), rows, ROUNDING, chunks of 1, 32usize);
    contest!(bench, graphs::sparse_mat_mat(starts, columns, values, dense;), 32 * rows, ROUNDING);
    let frontier =
        bench.upload(rows / 32, |_| (0..5).fold(u32::MAX, |bits, _| bits & random.u32(..)))?;
    contest!(bench, graphs::breadth_first(starts, columns, frontier;), rows, EXACT);
    contest!(bench, graphs::common_neighbours(starts, columns;), rows, EXACT);
    Ok(())
}

fn of_sorting(bench: &mut Bench, random: &mut Rng) -> Result {
    let len = 1 << 24;
    let (keys, matrix) =
        (bench.upload(len, |_| random.u32(..))?, bench.upload(4 * len, |_| float(random))?);
    contest!(bench, sorting::bitonic_sort(keys;), len, EXACT, chunks of 1024, 512usize);
    contest!(bench, sorting::least_eight(matrix;), 4 * len / 64, EXACT);
    let sorted = bench.upload(1_000_000, |index| 4294 * index as u32 + random.u32(..4294))?;
    contest!(bench, sorting::binary_search(sorted, keys;), len, EXACT);
    Ok(())
}

fn of_signals(bench: &mut Bench, random: &mut Rng) -> Result {
    let len = 1 << 24;
    let points =
        bench.upload(len, |_| signals::Complex { re: float(random), im: float(random) })?;
    contest!(bench, signals::fft(points;), len, ROUNDING, chunks of 1024, 512usize);
    let (signal, taps) =
        (bench.upload(len, |_| float(random))?, bench.upload(63, |_| float(random))?);
    contest!(bench, signals::fir_filter(signal, taps;), len, ROUNDING);
    Ok(())
}

fn of_physics(bench: &mut Bench, random: &mut Rng) -> Result {
    let market =
        physics::Market { spot: 100.0, strike: 95.0, rate: 0.03, volatility: 0.2, steps: 252 };
    contest!(bench, physics::monte_carlo(; market), 1 << 20, ROUNDING);
    // A shaken lattice, in which an atom's neighbours are the 5 × 5 × 5 around it.
    let (edge, atoms, side) = (80, 80 * 80 * 80, 80.0 * 1.1f32);
    let cell = |index: usize, edge: usize| [index % edge, index / edge % edge, index / edge / edge];
    let positions = bench.upload(atoms, |atom| {
        let [x, y, z] = cell(atom, edge).map(|it| it as f32);
        Vec3::new(x, y, z) * 1.1 + scenes::point(random) * 0.1
    })?;
    let neighbours = bench.upload(125 * atoms, |index| {
        let (own, by) = (cell(index % atoms, edge), cell(index / atoms, 5));
        (0..3).rev().fold(0, |atom, axis| atom * edge + (own[axis] + by[axis] + edge - 2) % edge)
            as u32
    })?;
    contest!(bench, physics::molecular_forces(positions, neighbours; side), atoms, ROUNDING);
    let mut point = |_| -> [f32; 8] { from_fn(|_| float(random)) };
    let (points, centres) = (bench.upload(1 << 21, &mut point)?, bench.upload(256, point)?);
    contest!(bench, physics::nearest_centre(points, centres;), 1 << 21, TIES);
    Ok(())
}

fn of_images(bench: &mut Bench, random: &mut Rng) -> Result {
    let side = 4000usize;
    let colours = bench.upload(side * side, |_| images::Rgba(random.u32(..).to_le_bytes()))?;
    contest!(bench, images::gaussian_blur(colours; side), side * side, EXACT);
    let greys = bench.upload(side * side, |_| random.u16(..))?;
    contest!(bench, images::median_filter(greys; side), side * side, EXACT);
    Ok(())
}

fn of_text(bench: &mut Bench, random: &mut Rng) -> Result {
    let (len, mut end) = (1 << 22, 0);
    let starts = bench.upload(len + 1, |_| {
        end += random.u32(4..48);
        end
    })?;
    let letters = bench.upload(end as usize, |_| random.u8(..))?;
    contest!(bench, text::hash_strings(letters, starts;), len, EXACT);
    let table = bench.device.upload(&scenes::table(1_500_007, 1_000_000))?;
    let keys = bench.upload(4 * len, |_| random.u32(1..2_000_000))?;
    contest!(bench, text::hash_join(table, keys;), 4 * len, EXACT);
    let words = bench.upload(len, |_| -> [u8; 16] { from_fn(|_| random.u8(..4)) })?;
    let query = bench.upload(24, |_| random.u8(..4))?;
    contest!(bench, text::edit_distance(words, query;), len, EXACT);
    Ok(())
}

fn of_numbers(bench: &mut Bench, random: &mut Rng) -> Result {
    let (len, rounds) = (1 << 20, 64u32);
    let values = bench.upload(len, |_| [0, 0, 0, 3].map(|shift| random.u64(..) >> shift))?;
    contest!(bench, numbers::field_powers(values; rounds), len, EXACT);
    let odd = bench.upload(4 * len, |_| random.u32(1 << 31..) | 1)?;
    contest!(bench, numbers::fermat_test(odd;), 4 * len, EXACT);
    Ok(())
}

fn of_models(bench: &mut Bench, random: &mut Rng) -> Result {
    let (rows, cols) = (28_672, 8192);
    let x = bench.upload(cols / 4, |_| F32x4(from_fn(|_| float(random))))?;
    let nibbles = bench.upload(rows * cols / 32, |_| U32x4(from_fn(|_| random.u32(..))))?;
    let scales = bench.upload(rows * cols / 32, |_| f16::from_f32(random.f32()))?;
    contest!(bench, models::int4_mat_vec(nibbles, scales, x;), rows, ROUNDING, chunks of 1, 32usize);
    let bytes = bench.upload(rows * cols / 16, |_| U8x16(random.u128(..).to_le_bytes()))?;
    let scales = bench.upload(rows, |_| random.f32())?;
    contest!(bench, models::int8_mat_vec(bytes, scales, x;), rows, ROUNDING, chunks of 1, 32usize);

    let (len, mut halves) =
        (8192 * 512, |_| Bf16x8(from_fn(|_| bf16::from_f32(4.0 * float(random)))));
    let (first, second, gains) = (
        bench.upload(len, &mut halves)?,
        bench.upload(len, &mut halves)?,
        bench.upload(512, halves)?,
    );
    contest!(bench, models::rms_norm(first, gains;), len, TIES, chunks of 512, 256usize);
    contest!(bench, models::swiglu(first, second;), len, TIES);
    let (logits, temperature) = (bench.upload(528 * 128_256, |_| 4.0 * float(random))?, 0.8f32);
    contest!(@ bench, models::sample_tokens(logits; temperature), 528, EXACT, LaunchConfig::linear(528, 512), |out| out);
    Ok(())
}

pub fn run_frozen(bench: &mut Bench) -> Result {
    let trades = [
        of_rays, of_graphs, of_sorting, of_signals, of_physics, of_images, of_text, of_numbers,
        of_models,
    ];
    trades.into_iter().try_for_each(|trade| trade(bench, &mut Rng::with_seed(1)))
}

pub fn run_later(bench: &mut Bench) -> Result {
    let (random, side) = (&mut Rng::with_seed(1), 4096usize);
    let contracts = bench.upload(side * side, |_| later::Contract {
        spot: 20.0 + 10.0 * float(random),
        strike: 20.0 + 10.0 * float(random),
        years: 0.25 + 5.0 * random.f32(),
        right: if random.bool() { later::Right::Call } else { later::Right::Put },
    })?;
    contest!(bench, later::black_scholes(contracts;), side * side, ROUNDING);
    let pixels = bench.upload(side * side, |_| random.f32())?;
    contest!(bench, later::rotate_image(pixels; side), side * side, TIES);
    let cells = bench.upload(side * side, |_| random.u8(..2))?;
    contest!(bench, later::game_of_life(cells; side), side * side, EXACT);
    let words = bench.upload(side * side, |_| random.u32(..))?;
    let table = bench.upload(256, |byte| {
        (0..8).fold(byte as u32, |crc, _| (crc >> 1) ^ (0xedb8_8320 * (crc & 1)))
    })?;
    contest!(bench, later::crc32(words, table;), side * side / 16, EXACT);
    contest!(bench, later::count_queens(;), 12usize.pow(5), EXACT);
    Ok(())
}

pub fn run_unseen(bench: &mut Bench) -> Result {
    let (random, side, len) = (&mut Rng::with_seed(1), 4096usize, 1 << 22);
    contest!(bench, unseen::mandelbrot(; side), side * side, CHAOS);
    let key = bench.upload(16, |_| random.u32(..))?;
    let plain = bench.upload(len, |_| -> [u32; 16] { from_fn(|_| random.u32(..)) })?;
    contest!(bench, unseen::chacha(key, plain;), len, EXACT);
    let side = 320usize;
    let cells = bench.upload(side.pow(3), |_| random.f32())?;
    contest!(bench, unseen::heat_step(cells; side), side.pow(3), ROUNDING);
    let vertices = bench.upload(2 * len, |_| unseen::Vertex {
        position: scenes::point(random),
        bones: from_fn(|_| random.u8(..64)),
        weights: from_fn(|_| random.f32()),
    })?;
    let bones =
        bench.upload(64, |_| -> [[f32; 4]; 3] { from_fn(|_| from_fn(|_| float(random))) })?;
    contest!(bench, unseen::skinning(vertices, bones;), 2 * len, ROUNDING);
    let bytes = bench.upload(24 * len, |_| random.u8(..))?;
    contest!(bench, unseen::base64(bytes;), 8 * len, EXACT);
    Ok(())
}
