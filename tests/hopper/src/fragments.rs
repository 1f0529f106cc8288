//! `mma.sync` in each shape and type, `stmatrix`, and conversions to narrow floats.

use cukiln::fp8::{self, E4m3, E5m2};
use cukiln::half::{bf16, f16};
use cukiln::prelude::*;
use cukiln::wmma::{self, *};
use cukiln::{Error, bf16x2, f16x2};

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[needs_cc(9.0)]
    pub fn map<I: Copy, O: Copy, F: Fn(I) -> O + Copy>(
        function: F,
        input: &[I],
        mut output: DisjointSlice<O>,
    ) {
        let value = function(input[thread::index_1d().get()]);
        *output.get_mut(thread::index_1d()).unwrap() = value;
    }
}

/// Runs `function` on a thread for each input, of which there are whole warps.
pub fn map<I: Copy + 'static, O: Copy + cukiln::Zeroable>(
    device: &Device,
    input: &[I],
    function: impl Fn(I) -> O + Copy + 'static,
) -> Result<Vec<O>, Error> {
    let (config, mut output) =
        (LaunchConfig::linear(input.len() as u32 / 32, 32), device.zeros(input.len())?);
    kernels::load(device)?.map(config, function, &device.upload(input)?, &mut output)?;
    output.to_vec()
}

/// An element's bits, its least value, and how a small whole number is written in it.
type Format = (usize, i8, fn(i8) -> u64);

const F16: Format = (16, -4, |it| f16::from(it).to_bits().into());
const BF16: Format = (16, -4, |it| bf16::from(it).to_bits().into());
const TF32: Format = (32, -4, |it| f32::from(it).to_bits().into());
const F64: Format = (64, -4, |it| f64::from(it).to_bits());
const E4M3: Format = (8, -4, |it| E4m3::from_f32(it.into()).to_bits().into());
const E5M2: Format = (8, -4, |it| E5m2::from_f32(it.into()).to_bits().into());
const S8: Format = (8, -4, |it| (it as u8).into());
const U8: Format = (8, 124, |it| (it as u8).into());
const S4: Format = (4, -4, |it| it as u64 & 15);
const U4: Format = (4, 6, |it| it as u64);

/// Each lane's registers of A and of B, and the four sums that it must get on top of `1 2 3 4`.
type Lane = ([u64; 8], [u64; 4]);

fn operands([m, k]: [usize; 2], (bits, least, encode): Format) -> (Vec<Lane>, Vec<[f64; 4]>) {
    let mut random = fastrand::Rng::with_seed((m * k * bits) as u64);
    let mut matrix =
        |rows| Vec::from_iter((0..rows * k).map(|_| i32::from(least) + random.i32(0..9)));
    let (a, b, run) = (matrix(m), matrix(8), (32 / bits).max(1));
    let mut lanes = vec![([0; 8], [0; 4]); 32];
    for (index, at) in (0..m * k).map(|index| (index, index % k)) {
        let (row, turn, shift) = (index / k, at / run / 4, at % run * bits);
        let lane = &mut lanes[row % 8 * 4 + at / run % 4];
        lane.0[turn * (m / 8) + row / 8] |= encode(a[index] as i8) << shift;
        if row < 8 {
            lane.1[turn] |= encode(b[index] as i8) << shift;
        }
    }
    let sum = |row: usize, col: usize| {
        (0..k).map(|at| a[row % m * k + at] * b[col * k + at]).sum::<i32>()
    };
    let sums = |lane: usize| {
        std::array::from_fn(|at| {
            (at + 1) as f64 + f64::from(sum(lane / 4 + at / 2 * 8, lane % 4 * 2 + at % 2))
        })
    };
    (lanes, (0..32).map(sums).collect())
}

/// A register of a fragment.
trait Register: Copy + cukiln::Zeroable {
    fn from_bits(bits: u64) -> Self;
    /// The one of this index in sums of `1 2 3 4`.
    fn counting(index: u8) -> Self;
    fn values(self) -> Vec<f64>;
}

macro_rules! registers {
    ($($type:ty: $from:expr, $counting:expr, $values:expr;)*) => {$(
        impl Register for $type {
            fn from_bits(bits: u64) -> Self {
                $from(bits)
            }
            fn counting(index: u8) -> Self {
                $counting(index)
            }
            fn values(self) -> Vec<f64> {
                $values(self)
            }
        }
    )*};
}

registers! {
    f32: |bits| f32::from_bits(bits as u32), |index: u8| (index + 1).into(), |it: f32| vec![it.into()];
    f64: f64::from_bits, |index: u8| (index + 1).into(), |it| vec![it];
    i32: |bits| bits as i32, |index: u8| (index + 1).into(), |it: i32| vec![it.into()];
    u32: |bits| bits as u32, |index: u8| f16x2::pack((2 * index + 1).into(), (2 * index + 2).into()),
        |it| <[f16; 2]>::from(f16x2::unpack(it)).map(f64::from).to_vec();
}

fn product<S: Register, R: Register, const C: usize, const A: usize, const B: usize>(
    device: &Device,
    (name, shape, format): (&str, [usize; 2], Format),
    mma: impl Fn([S; C], [R; A], [R; B]) -> [S; C] + Copy + 'static,
) -> Result<(), Error> {
    let (lanes, expected) = operands(shape, format);
    let registers = |(a, b): &Lane| {
        let c = std::array::from_fn(|at| S::counting(at as u8));
        (
            c,
            std::array::from_fn(|at| R::from_bits(a[at])),
            std::array::from_fn(|at| R::from_bits(b[at])),
        )
    };
    let sums =
        map(device, &Vec::from_iter(lanes.iter().map(registers)), move |(c, a, b)| mma(c, a, b))?;
    for (sums, expected) in sums.into_iter().zip(expected) {
        assert_eq!(
            Vec::from_iter(sums.into_iter().flat_map(S::values)),
            expected[..shape[0] / 4],
            "{name}"
        );
    }
    Ok(())
}

macro_rules! products {
    ($device:ident: $($name:ident $m:literal $k:literal $format:ident)*) => {$(
        // SAFETY: whole warps run it.
        product($device, (stringify!($name), [$m, $k], $format), |c, a, b| unsafe { $name(c, a, b) })?;
    )*};
}

/// Stores each lane's registers and loads them back, which transposes each matrix in the `_trans` forms.
fn stores(device: &Device) -> Result<(), Error> {
    let element = |matrix: u32, row: u32, col: u32| 100 * matrix + 8 * row + col;
    let pair = |lane: u32, at: &dyn Fn(u32, u32) -> u32| {
        at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16
    };
    let plain = Vec::from_iter(
        (0..32).map(|lane| [0, 1, 2, 3].map(|it| pair(lane, &|row, col| element(it, row, col)))),
    );
    let turned =
        (0..32).map(|lane| [0, 1, 2, 3].map(|it| pair(lane, &|row, col| element(it, col, row))));
    // SAFETY: whole warps run it, each lane has its own row, and they meet between each store and load.
    let results = map(device, &plain, |own @ [a, b, c, d]| unsafe {
        let rows = shared_array!([u32; 4], 32, align = 16).as_mut_ptr();
        let row = |first: usize| rows.add((first + warp::lane_id() as usize) % 32).cast();
        let after = |store: &dyn Fn()| {
            store();
            warp::sync_mask(u32::MAX);
            let loaded = ldmatrix_x4(row(0));
            warp::sync_mask(u32::MAX);
            loaded
        };
        [
            after(&|| stmatrix_x4(row(0), own)),
            after(&|| stmatrix_x4_trans(row(0), own)),
            after(&|| {
                [stmatrix_x2(row(0), [a, b]), stmatrix_x1(row(16), c), stmatrix_x1(row(24), d)][0]
            }),
            after(&|| {
                [
                    stmatrix_x2_trans(row(0), [a, b]),
                    stmatrix_x1_trans(row(16), c),
                    stmatrix_x1_trans(row(24), d),
                ][0]
            }),
        ]
    })?;
    assert_eq!(
        results,
        Vec::from_iter(
            plain.iter().zip(turned).map(|(plain, turned)| [*plain, turned, *plain, turned])
        )
    );
    Ok(())
}

/// On a GPU, this holds the instructions to the functions that the host and the CPU executor run.
fn conversions(device: &Device) -> Result<(), Error> {
    let narrow = |x: f32| {
        let halves =
            [f16x2::cvt_f16x2_f32(x, -x), bf16x2::cvt_bf16x2_f32(x, -x), wmma::cvt_tf32_f32(x)];
        (halves, [fp8::cvt_e4m3x2_f32(x, 1.0), fp8::cvt_e5m2x2_f32(1.0, x)])
    };
    // Each value and tie of the 8-bit floats, with the floats next to it.
    let near = (100 << 4..145 << 4)
        .flat_map(|high: u32| [(high << 19) - 1, high << 19, high << 19 | 0x8000_0001]);
    let special = [
        0.0,
        -0.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        f32::MAX,
        1e-40,
        65520.0,
        1.0 + 1.0 / 2048.0,
    ];
    let mut values = Vec::from_iter(near.map(f32::from_bits).chain(special));
    values.resize(values.len().next_multiple_of(32), 0.1);
    for (value, narrowed) in values.iter().zip(map(device, &values, narrow)?) {
        assert_eq!(narrowed, narrow(*value), "{value:e}");
    }
    let widen = |pair: u16| [fp8::cvt_f16x2_e4m3x2(pair), fp8::cvt_f16x2_e5m2x2(pair)];
    let pairs = Vec::from_iter((0..=255).map(|low| u16::from_le_bytes([low, !low])));
    assert_eq!(map(device, &pairs, widen)?, Vec::from_iter(pairs.iter().copied().map(widen)));

    assert_eq!(
        narrow(1.0 + 1.0 / 2048.0),
        ([0xbc00_3c00, 0xbf80_3f80, 0x3f80_2000], [0x3838, 0x3c3c])
    );
    let e4m3 = [1e9, -17.0, 19.0, 0.0015].map(|it| E4m3::from_f32(it).to_f32());
    assert_eq!(
        (e4m3, E5m2::from_f32(f32::INFINITY).to_f32()),
        ([448.0, -16.0, 20.0, 1.0 / 512.0], 57344.0)
    );
    assert!(E4m3::from_bits(0xff).to_f32().is_nan());
    Ok(())
}

pub fn check(device: &Device) -> Result<(), Error> {
    products! { device:
        mma_m16n8k8_f32_f16 16 8 F16  mma_m16n8k16_f32_f16 16 16 F16
        mma_m16n8k8_f16_f16 16 8 F16  mma_m16n8k16_f16_f16 16 16 F16
        mma_m16n8k8_f32_bf16 16 8 BF16  mma_m16n8k16_f32_bf16 16 16 BF16
        mma_m16n8k4_f32_tf32 16 4 TF32  mma_m16n8k8_f32_tf32 16 8 TF32
        mma_m16n8k32_f32_e4m3 16 32 E4M3  mma_m16n8k32_f32_e5m2 16 32 E5M2
        mma_m8n8k4_f64_f64 8 4 F64  mma_m16n8k4_f64_f64 16 4 F64
        mma_m16n8k8_f64_f64 16 8 F64  mma_m16n8k16_f64_f64 16 16 F64
        mma_m8n8k16_s32_s8 8 16 S8  mma_m16n8k16_s32_s8 16 16 S8  mma_m16n8k32_s32_s8 16 32 S8
        mma_m8n8k16_s32_u8 8 16 U8  mma_m16n8k16_s32_u8 16 16 U8  mma_m16n8k32_s32_u8 16 32 U8
        mma_m8n8k32_s32_s4 8 32 S4  mma_m16n8k32_s32_s4 16 32 S4  mma_m16n8k64_s32_s4 16 64 S4
        mma_m8n8k32_s32_u4 8 32 U4  mma_m16n8k32_s32_u4 16 32 U4  mma_m16n8k64_s32_u4 16 64 U4
    }
    stores(device)?;
    conversions(device)
}
