//! Checks the causal attention of `attention.rs`, for both head sizes, at lengths that are no multiple
//! of a tile.

mod attention;
#[path = "../common/mod.rs"]
mod common;

use attention::{Attention, Shape};
use cukiln::half::bf16;
use cukiln::prelude::*;

/// One head's output.
fn reference<const HEAD: usize>([q, k, v]: [&[[f64; HEAD]]; 3]) -> Vec<f64> {
    let attend = |(token, query): (usize, &[f64; HEAD])| {
        let score = |key: &[f64; HEAD]| query.iter().zip(key).map(|(a, b)| a * b).sum::<f64>();
        let weights: Vec<_> =
            k[..=token].iter().map(|key| (score(key) / (HEAD as f64).sqrt()).exp()).collect();
        let total: f64 = weights.iter().sum();
        (0..HEAD).map(move |col| {
            weights.iter().zip(v).map(|(weight, row)| weight * row[col]).sum::<f64>() / total
        })
    };
    q.iter().enumerate().flat_map(attend).collect()
}

fn check<const HEAD: usize>(
    device: &Device,
    heads: usize,
    tokens: usize,
) -> Result<(), cukiln::Error> {
    let len = heads * tokens * HEAD;
    // Large queries make the softmax sharp, so that a wrong scale or mask shows.
    let inputs = [(1, 8.0), (2, 1.0), (3, 1.0)].map(|(seed, scale)| {
        common::floats(seed, len)
            .into_iter()
            .map(|it| bf16::from_f32(scale * it))
            .collect::<Vec<_>>()
    });
    let [q, k, v] = inputs.each_ref().map(|it| device.upload(it));
    let (shape, mut o) =
        (Shape { heads: heads as u32, tokens: tokens as u32 }, device.filled(bf16::NAN, len)?);
    Attention::load(device)?.run::<HEAD>(shape, [&q?, &k?, &v?], &mut o)?;

    let wide = inputs.map(|halves| halves.into_iter().map(bf16::to_f64).collect::<Vec<_>>());
    let of_head = |head: usize| {
        reference::<HEAD>(wide.each_ref().map(|it| &it.as_chunks().0[head * tokens..][..tokens]))
    };
    let o: Vec<_> = o.to_vec()?.into_iter().map(bf16::to_f32).collect();
    common::assert_close(&o, &(0..heads).flat_map(of_head).collect::<Vec<_>>(), 0.008);
    println!("{heads} heads of {HEAD} attended to {tokens} tokens on {device}");
    Ok(())
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let cases: &[_] = if device.is_gpu() { &[(1, 1), (140, 20), (1, 645)] } else { &[(1, 261)] };
    for &(heads, tokens) in cases {
        check::<64>(&device, heads, tokens)?;
        check::<128>(&device, heads, tokens)?;
    }
    Ok(())
}
