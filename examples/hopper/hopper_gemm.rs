//! Checks the Hopper matrix product of `gemm.rs`, plain and with a fused epilogue, at sizes that are no
//! multiple of a tile.

#[path = "../common/mod.rs"]
mod common;
mod gemm;

use cukiln::bf16x2;
use cukiln::half::bf16;
use cukiln::prelude::*;
use gemm::{Gemm, Shape};

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let gemm = Gemm::load(&device)?;
    let halves =
        |seed, len| common::floats(seed, len).into_iter().map(bf16::from_f32).collect::<Vec<_>>();
    let mut cases = vec![((5, 8, 328), false), ((131, 264, 72), true)];
    if device.is_gpu() {
        cases.extend([((1, 8, 8), true), ((8500, 264, 16), true), ((260, 264, 520), false)]);
    }
    for (sizes @ (m, n, k), is_fused) in cases {
        let (a, b, bias) = (halves(1, m * k), halves(2, n * k), halves(3, n));
        let inputs = [&device.upload(&a)?, &device.upload(&b)?];
        let pairs: Vec<_> = bias.chunks(2).map(|pair| bf16x2::pack(pair[0], pair[1])).collect();
        let (pairs, mut c) = (device.upload(&pairs)?, device.filled(bf16::NAN, m * n)?);
        let shape = Shape { m: m as u32, n: n as u32, k: k as u32 };
        gemm.run(shape, inputs, is_fused.then_some(&pairs), &mut c)?;

        let [a, b] = [a, b].map(|halves| halves.into_iter().map(bf16::to_f32).collect::<Vec<_>>());
        let mut expected = common::product(sizes, |row, i| a[row * k + i], |i, col| b[col * k + i]);
        for (index, sum) in expected.iter_mut().enumerate().filter(|_| is_fused) {
            *sum = gemm::gelu(*sum as f32 + bias[index % n].to_f32()).into();
        }
        let c: Vec<_> = c.to_vec()?.into_iter().map(bf16::to_f32).collect();
        common::assert_close(&c, &expected, 0.005);
        println!("{m} × {n} × {k} multiplied on {device}");
    }
    Ok(())
}
