//! Times each kernel of `kernels.rs` against its peer in `kernels.cu`, which it builds with the
//! `nvcc` on the `PATH`. Both run on the same buffers, and their results are compared.

mod cublas;
#[allow(clippy::module_inception)]
mod kernels;
mod launch_cost;
mod nvcc;
mod timing;

use std::array::from_fn;
use std::sync::Arc;

use cukiln::cudarc::driver::{CudaContext, CudaStream};
use cukiln::half::bf16;
use cukiln::prelude::*;
use cukiln::vector::{Bf16x8, F32x4, U32x4};
use cukiln::{Arg, Module};

use crate::cublas::Cublas;
use crate::kernels::F32x2;
use crate::kernels::kernels::LoadedModule;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Elements in each large buffer: 256 MiB, five times the L2 cache of an H100.
const LEN: usize = 1 << 26;
const SIDE: u32 = 1 << 13;
const GEMM_SIDE: u32 = 4096;

/// A kernel's output element.
trait Element: Copy + Default {
    /// The squared distance to `other`, and the squared size.
    fn distance(self, other: Self) -> [f64; 2];
}

impl Element for f32 {
    fn distance(self, other: Self) -> [f64; 2] {
        [f64::from(self - other).powi(2), f64::from(self).powi(2)]
    }
}

/// Integers must be equal.
impl Element for u32 {
    fn distance(self, other: Self) -> [f64; 2] {
        [if self == other { 0.0 } else { f64::INFINITY }, f64::from(self)]
    }
}

fn total<T: Element>(left: &[T], right: &[T]) -> [f64; 2] {
    let distances = left.iter().zip(right).map(|(left, right)| left.distance(*right));
    distances.fold([0.0; 2], |sums, one| from_fn(|index| sums[index] + one[index]))
}

macro_rules! vector_elements {
    ($($type:ty),*) => {$(
        impl Element for $type {
            fn distance(self, other: Self) -> [f64; 2] {
                total(&self.0, &other.0)
            }
        }
    )*};
}

vector_elements!(F32x2, F32x4, U32x4);

/// Fails unless the two results agree, and are not all zero.
fn compare<T: Element>(name: &str, [left, right]: &[Vec<T>; 2]) -> Result {
    let [distance, size] = total(left, right);
    let error = (distance / size).sqrt();
    if error < 1e-5 {
        Ok(())
    } else {
        Err(format!("{name}: the results differ by {error:e}").into())
    }
}

struct Bench {
    device: Device,
    stream: Arc<CudaStream>,
    rust: LoadedModule,
    peers: Module,
    /// Bytes read plus bytes written a millisecond, in a device-to-device copy.
    copy_rate: f64,
    ratios: Vec<f64>,
}

/// One kernel's launch: its name, its shape, its output's length, and the bytes that it must move
/// if memory is what limits it.
struct Case(&'static str, LaunchConfig, usize, Option<usize>);

impl Bench {
    /// `inputs` and `count` are the peer's arguments before and after its output. Returns the Rust
    /// kernel's time and result.
    fn contest<'a, T: Element>(
        &mut self,
        Case(name, config, len, bytes): Case,
        rust: impl Fn(
            &LoadedModule,
            LaunchConfig,
            &mut DeviceBuffer<T>,
        ) -> std::result::Result<(), cukiln::Error>,
        inputs: impl Fn() -> Vec<Arg<'a>>,
        count: Option<u32>,
    ) -> Result<(f64, Vec<T>)> {
        let (peer, blank) = (self.peers.kernel(name)?, vec![T::default(); len]);
        let mut output = self.device.upload(&blank)?;
        let run = |contender, output: &mut DeviceBuffer<T>| -> Result {
            if contender == 0 {
                return Ok(rust(&self.rust, config, output)?);
            }
            let mut arguments: Vec<Arg<'_>> = inputs();
            arguments.extend(
                [Arg::pointer_mut(output)].into_iter().chain(count.as_ref().map(Arg::value)),
            );
            // SAFETY: the buffers are those on which the bounds-checked kernel has just run.
            Ok(unsafe { peer.launch(config, arguments) }?)
        };
        let mut results = [Vec::new(), Vec::new()];
        for (contender, result) in results.iter_mut().enumerate() {
            output.copy_from(&blank)?;
            run(contender, &mut output)?;
            *result = output.to_vec()?;
        }
        compare(name, &results)?;

        let [ours, theirs] =
            timing::medians(&self.stream, |contender| run(contender, &mut output))?;
        let share = bytes.map_or(String::new(), |bytes| {
            format!("{:.0}%", 100.0 * bytes as f64 / ours / self.copy_rate)
        });
        println!("| {name} | {ours:.4} | {theirs:.4} | {:.3} | {share} |", ours / theirs);
        self.ratios.push(ours / theirs);
        let [result, _] = results;
        Ok((ours, result))
    }
}

fn grid(blocks: (u32, u32), threads: (u32, u32)) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (blocks.0, blocks.1, 1),
        block_dim: (threads.0, threads.1, 1),
        shared_mem_bytes: 0,
    }
}

fn random<T: Copy>(
    device: &Device,
    len: usize,
    value: impl FnMut() -> T,
) -> Result<DeviceBuffer<T>> {
    Ok(device.upload(&std::iter::repeat_with(value).take(len).collect::<Vec<_>>())?)
}

fn float() -> f32 {
    2.0 * fastrand::f32() - 1.0
}

fn scalar_kernels(bench: &mut Bench) -> Result {
    let (a, b) = (random(&bench.device, LEN, float)?, random(&bench.device, LEN, float)?);
    let words = random(&bench.device, LEN, || fastrand::u32(..))?;
    let (each, count, one) =
        (LaunchConfig::for_num_elems(LEN), Some(LEN as u32), || vec![Arg::pointer(&a)]);
    let both = || vec![Arg::pointer(&a), Arg::pointer(&b)];
    bench.contest(
        Case("vecadd", each, LEN, Some(12 * LEN)),
        |m, c, out| m.vecadd(c, &a, &b, out),
        both,
        count,
    )?;
    bench.contest(Case("maths", each, LEN, None), |m, c, out| m.maths(c, &a, out), one, count)?;
    bench.contest(
        Case("hash", each, LEN, None),
        |m, c, out| m.hash(c, &words, out),
        || vec![Arg::pointer(&words)],
        count,
    )?;
    let tiles = Case("transpose", grid((SIDE / 32, SIDE / 32), (32, 8)), LEN, Some(8 * LEN));
    bench.contest(tiles, |m, c, out| m.transpose(c, &a, out, SIDE), one, Some(SIDE))?;
    let points = Case("stencil", grid((SIDE / 32, SIDE / 8), (32, 8)), LEN, Some(8 * LEN));
    bench.contest(points, |m, c, out| m.stencil(c, &a, out, SIDE), one, Some(SIDE)).map(drop)
}

fn vector_kernels(bench: &mut Bench) -> Result {
    let (len, count) = (LEN / 4, Some(LEN as u32 / 4));
    let floats = random(&bench.device, len, || F32x4(from_fn(|_| float())))?;
    let words = random(&bench.device, len, || U32x4(from_fn(|_| fastrand::u32(..))))?;
    let (of_floats, of_words) = (|| vec![Arg::pointer(&floats)], || vec![Arg::pointer(&words)]);
    let (strided, rows) =
        (LaunchConfig::linear(1056, 256), LaunchConfig::linear(LEN as u32 / 4096, 256));
    bench.contest(
        Case("reduction", strided, 1056, Some(4 * LEN)),
        |m, c, out| m.reduction(c, &floats, out),
        of_floats,
        count,
    )?;
    let each = Case("scan", LaunchConfig::for_num_elems(len), len, Some(8 * LEN));
    bench.contest(each, |m, c, out| m.scan(c, &words, out), of_words, count)?;
    let bins = Case("histogram", strided, 256, Some(4 * LEN));
    bench.contest::<u32>(bins, |m, c, out| m.histogram(c, &words, out), of_words, count)?;
    bench.contest(
        Case("softmax", rows, len, Some(8 * LEN)),
        |m, c, out| m.softmax(c, &floats, out),
        of_floats,
        None,
    )?;
    let gains = random(&bench.device, 1024, || F32x4(from_fn(|_| float())))?;
    let with_gains = || vec![Arg::pointer(&floats), Arg::pointer(&gains)];
    bench.contest(
        Case("layer_norm", rows, len, Some(8 * LEN)),
        |m, c, out| m.layer_norm(c, &floats, &gains, out),
        with_gains,
        None,
    )?;

    let count = 264 * 256;
    let bodies = random(&bench.device, count, || F32x4(from_fn(|_| fastrand::f32())))?;
    let case = Case("n_body", LaunchConfig::for_num_elems(count), count, None);
    bench
        .contest(
            case,
            |m, c, out| m.n_body(c, &bodies, out),
            || vec![Arg::pointer(&bodies)],
            Some(count as u32),
        )
        .map(drop)
}

/// Returns the tensor-core kernel's speed as a share of cuBLAS's.
fn matrix_kernels(bench: &mut Bench) -> Result<f64> {
    let (len, tiles) =
        ((GEMM_SIDE * GEMM_SIDE) as usize, grid((GEMM_SIDE / 128, GEMM_SIDE / 128), (256, 1)));
    let matrix = || random(&bench.device, len / 4, || F32x4(from_fn(|_| float())));
    let (a, b, vectors) = (matrix()?, matrix()?, GEMM_SIDE / 4);
    let both = || vec![Arg::pointer(&a), Arg::pointer(&b)];
    bench.contest(
        Case("sgemm", tiles, len / 4, None),
        |m, c, out| m.sgemm(c, &a, &b, out, vectors),
        both,
        Some(vectors),
    )?;

    let matrix = || random(&bench.device, len / 8, || Bf16x8(from_fn(|_| bf16::from_f32(float()))));
    let (mut a, mut b, vectors) = (matrix()?, matrix()?, GEMM_SIDE / 8);
    let both = || vec![Arg::pointer(&a), Arg::pointer(&b)];
    let case = Case("tensor_gemm", tiles, len / 2, None);
    let (ours, result) = bench.contest(
        case,
        |m, c, out| m.tensor_gemm(c, &a, &b, out, vectors),
        both,
        Some(vectors),
    )?;

    let (cublas, mut c) =
        (Cublas::on(&bench.stream)?, bench.device.upload(&vec![F32x2::default(); len / 2])?);
    let matrices = [a.as_mut_ptr().cast(), b.as_mut_ptr().cast(), c.as_mut_ptr().cast()];
    // SAFETY: all three are of that side, and outlive the timing.
    let [theirs] =
        timing::medians(&bench.stream, |_| unsafe { cublas.gemm(GEMM_SIDE as i32, matrices) })?;
    compare("cuBLAS", &[result, c.to_vec()?])?;
    Ok(theirs / ours)
}

fn main() -> Result {
    fastrand::seed(1);
    Device::gpu(0)?;
    let context = CudaContext::new(0)?;
    // SAFETY: all work is on one stream. A raw launch records no events either.
    unsafe { context.disable_event_tracking() };
    let stream = context.new_stream()?;
    let device = Device::from_stream(stream.clone())?;

    let folder = tempfile::tempdir()?;
    let cubin = nvcc::build(folder.path(), include_str!("kernels.cu"))?;

    let (from, mut to) = (stream.alloc_zeros::<f32>(LEN)?, stream.alloc_zeros::<f32>(LEN)?);
    let [copy] = timing::medians(&stream, |_| Ok(stream.memcpy_dtod(&from, &mut to)?))?;
    let copy_rate = 8.0 * LEN as f64 / copy;
    println!("{device} copies {:.0} GB/s, read plus written.\n", copy_rate / 1e6);
    println!(
        "| Kernel | cukiln, ms | nvcc, ms | Ratio | Of copy bandwidth |\n|---|---|---|---|---|"
    );
    let (rust, peers) = (kernels::kernels::load(&device)?, Module::from_files(&device, &[&cubin])?);
    let mut bench = Bench { device, stream, rust, peers, copy_rate, ratios: Vec::new() };
    scalar_kernels(&mut bench)?;
    vector_kernels(&mut bench)?;
    let of_cublas = matrix_kernels(&mut bench)?;

    let mean = (bench.ratios.iter().map(|ratio| ratio.ln()).sum::<f64>()
        / bench.ratios.len() as f64)
        .exp();
    println!(
        "\nGeometric mean {mean:.3}; worst {:.3}.",
        bench.ratios.iter().copied().fold(0.0, f64::max)
    );
    println!("tensor_gemm runs at {:.0}% of cuBLAS's speed.", 100.0 * of_cublas);
    launch_cost::report(&bench.device, &bench.rust, &std::fs::read(cubin)?)
}
