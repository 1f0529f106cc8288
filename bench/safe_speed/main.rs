//! Times the safe kernels of six examples against their `unsafe` peers, at the example's own size and
//! at a large one. Both get the same inputs and launch, and their results are compared.
#![allow(dead_code, clippy::duplicate_mod)] // The examples come with their `main` and `common`.

#[path = "../../examples/common/mod.rs"]
mod common;
#[path = "../../examples/histogram.rs"]
mod histogram;
#[path = "../../examples/reduction.rs"]
mod reduction;
#[path = "../../examples/scan.rs"]
mod scan;
#[path = "../../examples/sgemm.rs"]
mod sgemm;
#[path = "../../examples/softmax.rs"]
mod softmax;
#[path = "../kernel_speed/timing.rs"]
mod timing;
#[path = "../../examples/transpose.rs"]
mod transpose;
mod unsafe_kernels;

use cukiln::parts::{Chunks, Tiles};
use cukiln::prelude::*;
use cukiln::{Error, Zeroable};

use crate::unsafe_kernels::kernels as peers;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Launch<'a, T> = &'a dyn Fn(&Device, &mut DeviceBuffer<T>) -> std::result::Result<(), Error>;

/// Launches in one graph, so that a short kernel is not timed by the host that launches it.
const REPEATS: usize = 20;

/// Each of the two launches gets an output that starts as `first`.
fn compare<T: Zeroable + Copy + Into<f64>>(
    device: &Device,
    name: &str,
    first: &[T],
    launches: [Launch<'_, T>; 2],
) -> Result {
    let (mut output, mut results, mut graphs) = (device.upload(first)?, Vec::new(), Vec::new());
    for launch in launches {
        output.copy_from(first)?;
        launch(device, &mut output)?;
        results.push(output.to_vec()?);
        graphs.push(
            device.capture(|device| (0..REPEATS).try_for_each(|_| launch(device, &mut output)))?,
        );
    }
    let mut pairs = results[0].iter().zip(&results[1]).map(|(a, b)| ((*a).into(), (*b).into()));
    if !pairs.clone().any(|(a, _): (f64, f64)| a != 0.0)
        || !pairs.all(|(a, b)| (a - b).abs() <= 1e-5 * a.abs().min(1.0))
    {
        return Err(format!("{name}: the results differ, or are all zero").into());
    }
    let stream = device.stream().ok_or("this needs a GPU")?;
    let [safe, peer] = timing::medians(stream, |which| Ok(graphs[which].launch()?))?
        .map(|time| 1e3 * time / REPEATS as f64);
    println!("| {name} | {safe:.2} | {peer:.2} | {:.3} |", safe / peer);
    Ok(())
}

fn plane(grid: [usize; 2], side: u32) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (grid[0] as u32, grid[1] as u32, 1),
        block_dim: (side, side, 1),
        shared_mem_bytes: 0,
    }
}

fn transposes<const ROWS: usize, const COLS: usize>(device: &Device) -> Result {
    let (input, config) = (
        device.upload(&common::floats(1, ROWS * COLS))?,
        plane([ROWS.div_ceil(16), COLS.div_ceil(16)], 16),
    );
    compare(
        device,
        &format!("transpose, {ROWS} × {COLS}"),
        &vec![0.0; ROWS * COLS],
        [
            &|on, output| {
                transpose::kernels::load(on)?.transpose::<ROWS, COLS>(config, &input, output)
            },
            &|on, output| peers::load(on)?.transpose::<ROWS, COLS, false>(config, &input, output),
        ],
    )
}

fn products<const TILE: usize>(
    device: &Device,
    sizes @ (m, n, k): (usize, usize, usize),
) -> Result {
    let (a, b) =
        (device.upload(&common::floats(1, m * k))?, device.upload(&common::floats(2, k * n))?);
    let config = plane([n.div_ceil(8 * TILE), m.div_ceil(8 * TILE)], 8);
    compare(
        device,
        &format!("sgemm<{TILE}>, {m} × {n} × {k}"),
        &vec![0.0; m * n],
        [
            &|on, c| {
                sgemm::kernels::load(on)?.sgemm::<TILE>(
                    config,
                    k,
                    &a,
                    &b,
                    Tiles::new(c, [m, n], [TILE; 2]),
                )
            },
            &|on, c| peers::load(on)?.sgemm::<TILE, false>(config, sizes, &a, &b, c),
        ],
    )
}

fn main() -> Result {
    let device = &Device::gpu(0)?.new_stream()?;
    println!("On {device}:\n\n| Kernel | Safe, µs | `unsafe`, µs | Ratio |\n|---|---|---|---|");
    for (len, blocks) in [(100_003, 12), (1 << 26, 2048)] {
        let (input, config) =
            (device.upload(&common::words(1, len))?, LaunchConfig::linear(blocks, 256));
        compare(
            device,
            &format!("reduction, {len}"),
            &[0u32],
            [
                &|on, total| reduction::kernels::load(on)?.sum(config, &input, total),
                &|on, total| peers::load(on)?.sum::<false>(config, &input, total),
            ],
        )?;
    }
    for len in [5000, 1 << 26] {
        let config = LaunchConfig::for_num_elems(len);
        let totals = std::cell::RefCell::new(device.zeros::<u32>(config.grid_dim.0 as usize)?);
        compare(
            device,
            &format!("scan, {len}"),
            &common::words(1, len),
            [
                &|on, data| {
                    scan::kernels::load(on)?.scan_blocks::<256>(
                        config,
                        data,
                        &mut *totals.borrow_mut(),
                    )
                },
                &|on, data| {
                    peers::load(on)?.scan_blocks::<256, false>(
                        config,
                        data,
                        &mut *totals.borrow_mut(),
                    )
                },
            ],
        )?;
    }
    for (len, blocks, threads) in [(50_001, 10, 96), (1 << 26, 2048, 256)] {
        let bytes: Vec<_> =
            common::words(1, len).into_iter().map(|word| (word & word >> 8) as u8).collect();
        let (bytes, config) = (device.upload(&bytes)?, LaunchConfig::linear(blocks, threads));
        compare(
            device,
            &format!("histogram, {len}"),
            &[0u32; 256],
            [
                &|on, counts| histogram::kernels::load(on)?.histogram(config, &bytes, counts),
                &|on, counts| peers::load(on)?.histogram::<false>(config, &bytes, counts),
            ],
        )?;
    }
    transposes::<70, 45>(device)?;
    transposes::<8000, 8100>(device)?;
    for (rows, cols) in [(6, 13_000), (4096, 13_000), (32768, 1024)] {
        let (input, config) = (
            device.upload(&common::floats(1, rows * cols))?,
            LaunchConfig::linear(rows as u32, 128),
        );
        let with_memory = LaunchConfig { shared_mem_bytes: 4 * cols as u32, ..config };
        compare(
            device,
            &format!("softmax, {rows} × {cols}"),
            &vec![0.0; rows * cols],
            [
                &|on, output| {
                    softmax::kernels::load(on)?.softmax(
                        config,
                        &input,
                        Chunks::new(output, cols),
                        cols,
                    )
                },
                // SAFETY: the launch is one-dimensional, with shared memory for a row.
                &|on, output| unsafe {
                    peers::load(on)?.softmax::<false>(with_memory, cols, &input, output)
                },
            ],
        )?;
    }
    for sizes in [(70, 50, 45), (2048, 2048, 2048)] {
        products::<2>(device, sizes)?;
        products::<4>(device, sizes)?;
    }
    Ok(())
}
