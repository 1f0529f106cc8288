//! Scales each row to a root mean square of 1, and weighs its columns.

use std::error::Error;

use cukiln::half::bf16;
use cukiln::parts::{Chunks, PerBlock};
use cukiln::prelude::*;
use cukiln::thread::BlockIndex;
use cukiln::{Tensor, TensorMut};
use cukiln_python::export;

use crate::pack::{Float, Pack, sum_lanes};

const MAX_THREADS: usize = 1024;
const BACKWARD_THREADS: usize = 512;

#[derive(Clone, Copy)]
struct Norm {
    /// The reciprocal of a row's length.
    share: f32,
    eps: f32,
}

fn squares<P: Pack>(pack: &P) -> f32 {
    sum_lanes::<P>(|i| pack.lane(i) * pack.lane(i))
}

/// The factor of the block's row, from each thread's sum of squares.
#[inline(always)]
fn scale_of(squares: f32, Norm { share, eps }: Norm) -> f32 {
    cukiln::float::rsqrt_f32(block::reduce(squares, |a, b| a + b) * share + eps)
}

fn keep(scale: f32, scales: &mut DisjointSlice<f32, BlockIndex>) {
    if let Some(kept) = thread::block_index_1d().and_then(|index| scales.get_mut(index)) {
        *kept = scale;
    }
}

fn scaled<P: Pack>(x: P, scale: f32, weight: P) -> P {
    P::from_lanes(|i| x.lane(i) * scale * weight.lane(i))
}

#[cuda_module]
mod kernels {
    use super::*;

    /// The grid has a block for each row, whose threads keep `HELD` packs each in registers.
    #[kernel]
    #[launch_bounds(MAX_THREADS)]
    pub(super) fn short_rows<P: Pack, const HELD: usize>(
        x: &[P],
        weight: &[P],
        mut out: DisjointChunks<P, PerBlock>,
        mut scales: DisjointSlice<f32, BlockIndex>,
        norm: Norm,
    ) {
        let (packs, threads) = (out.chunk_len(), thread::blockDim_x() as usize);
        assert!(packs <= HELD * threads);
        let Some(mut out) = out.iter_mut().next() else { return };
        let columns: [usize; HELD] =
            std::array::from_fn(|turn| thread::threadIdx_x() as usize + turn * threads);
        // Every thread loads, past the row's end too. With no branch, a pack stays packed until it is used.
        let hold = |row: &[P]| columns.map(|col| row[col.min(packs - 1)]);
        let [x, weight] = [&x[out.index() * packs..][..packs], &weight[..packs]].map(hold);
        let own =
            x.iter().zip(columns).map(|(pack, col)| if col < packs { squares(pack) } else { 0.0 });
        let scale = scale_of(own.sum(), norm);
        for ((x, weight), (_, place)) in x.iter().zip(&weight).zip(out.iter_mut()) {
            *place = scaled(*x, scale, *weight);
        }
        keep(scale, &mut scales);
    }

    /// The grid has a block for each row, which it reads twice.
    #[kernel]
    #[launch_bounds(MAX_THREADS)]
    pub(super) fn any_rows<P: Pack>(
        x: &[P],
        weight: &[P],
        mut out: DisjointChunks<P, PerBlock>,
        mut scales: DisjointSlice<f32, BlockIndex>,
        norm: Norm,
    ) {
        let packs = out.chunk_len();
        let Some(mut out) = out.iter_mut().next() else { return };
        let row = &x[out.index() * packs..][..packs];
        let scale = scale_of(out.iter_mut().map(|(col, _)| squares(&row[col])).sum(), norm);
        out.iter_mut().for_each(|(col, place)| *place = scaled(row[col], scale, weight[col]));
        keep(scale, &mut scales);
    }

    /// The grid has a block for each row.
    #[kernel]
    #[launch_bounds(BACKWARD_THREADS)]
    pub fn input_gradient<P: Pack>(
        grad: &[P],
        x: &[P],
        weight: &[P],
        scales: &[f32],
        mut grad_x: DisjointChunks<P, PerBlock>,
    ) {
        let packs = grad_x.chunk_len();
        let Some(mut out) = grad_x.iter_mut().next() else { return };
        let (start, scale) = (out.index() * packs, scales[out.index()]);
        let (grad, x) = (&grad[start..][..packs], &x[start..][..packs]);
        let along = out.iter_mut().map(|(col, _)| {
            let (grad, x, weight) = (grad[col], x[col], weight[col]);
            sum_lanes::<P>(|i| grad.lane(i) * weight.lane(i) * x.lane(i))
        });
        let along = block::reduce(along.sum::<f32>(), |a, b| a + b) * scale * scale
            / (packs * P::LANES) as f32;
        for (col, place) in out.iter_mut() {
            let (grad, x, weight) = (grad[col], x[col], weight[col]);
            *place = P::from_lanes(|i| scale * (grad.lane(i) * weight.lane(i) - x.lane(i) * along));
        }
    }

    /// Row `p` of `sums` gets the terms of rows `p`, `p + parts` and so on. No atomic is needed, so
    /// the result is the same in every run.
    #[kernel]
    pub fn weight_terms<T: Float>(
        grad: &[T],
        x: &[T],
        scales: &[f32],
        mut sums: DisjointSlice<f32>,
        [parts, cols]: [usize; 2],
    ) {
        let index = thread::index_1d();
        let (part, col) = (index.get() / cols, index.get() % cols);
        if let Some(sum) = sums.get_mut(index) {
            let term = |row: usize| {
                grad[row * cols + col].lane(0) * x[row * cols + col].lane(0) * scales[row]
            };
            *sum = (part..scales.len()).step_by(parts).map(term).sum();
        }
    }

    #[kernel]
    pub fn add_rows<T: Float>(rows: &[f32], mut sums: DisjointSlice<T>) {
        let (index, cols) = (thread::index_1d(), sums.len());
        let col = index.get();
        if let Some(sum) = sums.get_mut(index) {
            *sum = T::from_lanes(|_| rows.iter().skip(col).step_by(cols).sum());
        }
    }
}

/// The shape of the rows, and the length of one.
fn rows_of<'a, T: Float>(x: &Tensor<'a, T>) -> Result<(&'a [usize], usize), &'static str> {
    match x.shape() {
        [rows @ .., cols] if *cols > 0 => Ok((rows, *cols)),
        _ => Err("`x` must have a last dimension that is not empty"),
    }
}

fn block_a_row(rows: usize, threads: usize) -> Result<LaunchConfig, &'static str> {
    let threads = threads.next_multiple_of(32).min(MAX_THREADS) as u32;
    Ok(LaunchConfig::linear(rows.try_into().map_err(|_| "`x` has too many rows")?, threads))
}

/// Normalises `x` along its last dimension: `out = x * scales * weight`.
///
/// `scales` gets `1 / sqrt(mean(x²) + eps)` for each row, which the backward pass needs.
#[export(T = [f32, bf16])]
fn rms_norm<T: Float>(
    device: &Device,
    x: Tensor<T>,
    weight: Tensor<T>,
    eps: f32,
    mut out: TensorMut<T>,
    mut scales: TensorMut<f32>,
) -> Result<(), Box<dyn Error>> {
    let (rows, cols) = rows_of(&x)?;
    weight.expect_shape(&[cols])?;
    out.expect_shape(x.shape())?;
    scales.expect_shape(rows)?;
    let (module, norm) = (kernels::load(device)?, Norm { share: 1.0 / cols as f32, eps });
    let (rows, packs) = (scales.len(), cols / T::Vector::LANES);
    if cols.is_multiple_of(T::Vector::LANES)
        && let [Ok(x), Ok(weight)] = [&x, &weight].map(Tensor::as_vectors::<T::Vector>)
        && let Ok(mut out) = out.as_vectors_mut()
    {
        let (out, scales) = (Chunks::new(&mut out, packs), &mut scales);
        let holding = |held| block_a_row(rows, packs.div_ceil(held));
        // A small tensor leaves the GPU idle, and its time is that of one thread's conversions.
        let is_brief = T::Vector::LANES > 4 && rows * packs <= 1 << 18 && packs <= 512;
        return Ok(if packs <= 128 || is_brief {
            module.short_rows::<_, 2>(holding(2)?, &x, &weight, out, scales, norm)
        } else if packs <= 4 * MAX_THREADS {
            module.short_rows::<_, 4>(holding(4)?, &x, &weight, out, scales, norm)
        } else {
            module.any_rows(holding(4)?, &x, &weight, out, scales, norm)
        }?);
    }
    let (config, out) = (block_a_row(rows, cols.div_ceil(4))?, Chunks::new(&mut out, cols));
    Ok(module.any_rows(config, &x, &weight, out, &mut scales, norm)?)
}

/// The gradients of `rms_norm`, given `grad`, which is that of its `out`.
///
/// `scratch` is a matrix as wide as `x`. More rows let more threads work on `grad_weight`.
#[export(T = [f32, bf16])]
#[allow(clippy::too_many_arguments)]
fn rms_norm_backward<T: Float>(
    device: &Device,
    grad: Tensor<T>,
    x: Tensor<T>,
    weight: Tensor<T>,
    scales: Tensor<f32>,
    mut grad_x: TensorMut<T>,
    mut grad_weight: TensorMut<T>,
    mut scratch: TensorMut<f32>,
) -> Result<(), Box<dyn Error>> {
    let ((rows, cols), [parts, _]) = (rows_of(&x)?, scratch.dims()?);
    grad.expect_shape(x.shape())?;
    weight.expect_shape(&[cols])?;
    scales.expect_shape(rows)?;
    grad_x.expect_shape(x.shape())?;
    grad_weight.expect_shape(&[cols])?;
    scratch.expect_shape(&[parts.max(1), cols])?;
    let (module, packs) = (kernels::load(device)?, cols / T::Vector::LANES);
    let config = LaunchConfig::for_num_elems(scratch.len());
    module.weight_terms(config, &grad, &x, &scales, &mut scratch, [parts, cols])?;
    module.add_rows(LaunchConfig::for_num_elems(cols), &scratch, &mut grad_weight)?;
    if cols.is_multiple_of(T::Vector::LANES)
        && let [Ok(grad), Ok(x), Ok(weight)] =
            [&grad, &x, &weight].map(Tensor::as_vectors::<T::Vector>)
        && let Ok(mut grad_x) = grad_x.as_vectors_mut()
    {
        let config = block_a_row(scales.len(), packs.div_ceil(4).min(BACKWARD_THREADS))?;
        return Ok(module.input_gradient(
            config,
            &grad,
            &x,
            &weight,
            &scales,
            Chunks::new(&mut grad_x, packs),
        )?);
    }
    let config = block_a_row(scales.len(), cols.div_ceil(4).min(BACKWARD_THREADS))?;
    Ok(module.input_gradient(
        config,
        &grad,
        &x,
        &weight,
        &scales,
        Chunks::new(&mut grad_x, cols),
    )?)
}
