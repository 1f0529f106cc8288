//! What a language model runs for each token.

use cukiln::half::{bf16, f16};
use cukiln::parts::{PerBlock, PerWarp};
use cukiln::prelude::*;
use cukiln::thread::BlockIndex;
use cukiln::vector::{Bf16x8, F32x4, U8x16, U32x4};

use super::text::mix;

cukiln::launchers!();

/// Each 32 weights of four bits have a scale.
#[kernel]
pub fn int4_mat_vec(
    weights: &[U32x4],
    scales: &[f16],
    x: &[F32x4],
    mut y: DisjointChunks<f32, PerWarp>,
) {
    let groups = x.len() / 8;
    for mut out in y.iter_mut() {
        let (row, scales) =
            (&weights[out.index() * groups..][..groups], &scales[out.index() * groups..][..groups]);
        let mut sum = 0.0;
        for group in (warp::lane_id() as usize..groups).step_by(32) {
            let (words, mut part) = (row[group].0, 0.0);
            for (index, inputs) in x[8 * group..][..8].iter().enumerate() {
                for (lane, input) in inputs.0.into_iter().enumerate() {
                    let weight = words[index / 2] >> (16 * (index % 2) + 4 * lane) & 15;
                    part += (weight as f32 - 8.0) * input;
                }
            }
            sum += part * scales[group].to_f32();
        }
        let sum = warp::reduce(sum, |a, b| a + b);
        out.iter_mut().for_each(|(_, out)| *out = sum);
    }
}

/// Each row has a scale.
#[kernel]
pub fn int8_mat_vec(
    weights: &[U8x16],
    scales: &[f32],
    x: &[F32x4],
    mut y: DisjointChunks<f32, PerWarp>,
) {
    let groups = x.len() / 4;
    for mut out in y.iter_mut() {
        let pairs = weights[out.index() * groups..][..groups].iter().zip(x.chunks_exact(4));
        let mut sum = 0.0;
        for (bytes, inputs) in pairs.skip(warp::lane_id() as usize).step_by(32) {
            for (weight, input) in bytes.0.into_iter().zip(inputs.iter().flat_map(|it| it.0)) {
                sum += f32::from(weight as i8) * input;
            }
        }
        let sum = warp::reduce(sum, |a, b| a + b) * scales[out.index()];
        out.iter_mut().for_each(|(_, out)| *out = sum);
    }
}

#[kernel]
pub fn rms_norm(
    rows: &[Bf16x8],
    gains: &[Bf16x8],
    mut normalised: DisjointChunks<Bf16x8, PerBlock>,
) {
    for mut out in normalised.iter_mut() {
        let row = &rows[out.index() * gains.len()..][..gains.len()];
        let own = row.iter().skip(block::rank() as usize).step_by(block::size() as usize);
        let squares: f32 = own.flat_map(|it| it.0).map(|it| it.to_f32().powi(2)).sum();
        let mean = block::reduce(squares, |a, b| a + b) / (8 * gains.len()) as f32;
        let scale = (mean + 1e-6).sqrt().recip();
        for (at, out) in out.iter_mut() {
            let (values, gains) = (row[at].0, gains[at].0);
            *out = Bf16x8(std::array::from_fn(|it| {
                bf16::from_f32(values[it].to_f32() * scale * gains[it].to_f32())
            }));
        }
    }
}

#[kernel]
pub fn swiglu(gates: &[Bf16x8], ups: &[Bf16x8], mut result: DisjointSlice<Bf16x8>) {
    for (index, out) in result.iter_mut() {
        let (gates, ups) = (gates[index].0.map(bf16::to_f32), ups[index].0.map(bf16::to_f32));
        *out = Bf16x8(std::array::from_fn(|it| {
            bf16::from_f32(gates[it] / (1.0 + (-gates[it]).exp()) * ups[it])
        }));
    }
}

/// Draws a token for each row of logits, as the greatest of those plus Gumbel noise.
#[kernel]
pub fn sample_tokens(logits: &[f32], temperature: f32, mut tokens: DisjointSlice<u32, BlockIndex>) {
    let (vocabulary, row) = (logits.len() / tokens.len(), thread::blockIdx_x() as usize);
    let logits = logits[row * vocabulary..][..vocabulary].iter().enumerate();
    let scores = logits.skip(block::rank() as usize).step_by(block::size() as usize).map(
        |(token, logit)| {
            let uniform =
                ((mix((row * vocabulary + token) as u32) >> 9) as f32 + 0.5) / 8_388_608.0;
            (logit / temperature - (-uniform.ln()).ln(), token as u32)
        },
    );
    let better = |a: (f32, u32), b: (f32, u32)| if b.0 > a.0 { b } else { a };
    let (_, token) = block::reduce(scores.fold((f32::MIN, 0), better), better);
    if let Some(out) = thread::block_index_1d().and_then(|index| tokens.get_mut(index)) {
        *out = token;
    }
}
