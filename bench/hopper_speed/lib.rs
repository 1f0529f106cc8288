//! The Hopper examples behind a C interface, for `run.py`. A failure ends the process.

#[path = "../../examples/hopper/attention.rs"]
mod attention;
#[path = "../../examples/hopper/gemm.rs"]
mod gemm;

use std::sync::LazyLock;

use attention::Attention;
use cukiln::half::bf16;
use cukiln::{BufferSlice, BufferSliceMut, Device};
use gemm::Gemm;

static DEVICE: LazyLock<Device> =
    LazyLock::new(|| Device::gpu(0).and_then(|it| it.new_stream()).expect("it needs a GPU"));
static GEMM: LazyLock<Gemm> = LazyLock::new(|| Gemm::load(&DEVICE).expect("it needs a Hopper"));
static ATTENTION: LazyLock<Attention> =
    LazyLock::new(|| Attention::load(&DEVICE).expect("it needs a Hopper"));

/// The stream on which the other functions queue their work.
#[unsafe(no_mangle)]
pub extern "C" fn stream() -> usize {
    DEVICE.stream().expect("it is a GPU").cu_stream().addr()
}

/// # Safety
///
/// The matrices must be `side` × `side` and apart, `bias` null or of `side` elements, and all used only
/// on [`stream`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gemm(
    side: u32,
    a: *const bf16,
    b: *const bf16,
    bias: *const bf16,
    c: *mut bf16,
) {
    let (shape, len) = (gemm::Shape { m: side, n: side, k: side }, side as usize);
    // SAFETY: the same contract.
    let ([a, b], bias, mut c) = unsafe {
        (
            [a, b].map(|it| BufferSlice::from_raw_parts(&DEVICE, it, len * len)),
            (!bias.is_null()).then(|| BufferSlice::from_raw_parts(&DEVICE, bias.cast(), len / 2)),
            BufferSliceMut::from_raw_parts(&DEVICE, c, len * len),
        )
    };
    GEMM.run(shape, [&a, &b], bias.as_ref(), &mut c).expect("the launch failed");
}

/// # Safety
///
/// The tensors must be `heads` × `tokens` × `head` and apart, and used only on [`stream`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn attention(
    heads: u32,
    tokens: u32,
    head: u32,
    q: *const bf16,
    k: *const bf16,
    v: *const bf16,
    o: *mut bf16,
) {
    let (shape, len) = (
        attention::Shape { heads, tokens },
        [heads, tokens, head].map(|it| it as usize).iter().product(),
    );
    // SAFETY: the same contract.
    let (inputs, mut o) = unsafe {
        (
            [q, k, v].map(|it| BufferSlice::from_raw_parts(&DEVICE, it, len)),
            BufferSliceMut::from_raw_parts(&DEVICE, o, len),
        )
    };
    let launched = match head {
        64 => ATTENTION.run::<64>(shape, inputs.each_ref(), &mut o),
        128 => ATTENTION.run::<128>(shape, inputs.each_ref(), &mut o),
        _ => panic!("a head has 64 or 128 elements"),
    };
    launched.expect("the launch failed");
}
