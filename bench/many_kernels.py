"""The same small kernels in Rust and in CUDA C++. Each has its own constant, written `K`."""

# Each pair computes `y` from the input `a`, the index `i` and the length `n`.
BODIES = [
    ("let y = a[i] * K.0 + a[n - 1 - i];", "float y = a[i] * K.0f + a[n - 1 - i];"),
    (
        "let y = (a[i] / K.0).exp() * a[i].sin();",
        "float y = expf(a[i] / K.0f) * sinf(a[i]);",
    ),
    (
        "let mut y = 0.0; for j in 0..8 { y = y * a[i] + (K + j) as f32; }",
        "float y = 0; for (int j = 0; j < 8; j++) y = y * a[i] + float(K + j);",
    ),
    (
        "let y = K.0 * a[i] + a[i.saturating_sub(1)] + a[(i + 1).min(n - 1)];",
        "float y = K.0f * a[i] + a[i ? i - 1 : 0] + a[min(i + 1, n - 1)];",
    ),
    (
        "let mut h = a[i].to_bits(); for _ in 0..4 { h = (h ^ h >> 15).wrapping_mul(K); } let y = h as f32;",
        "unsigned h = __float_as_uint(a[i]); for (int j = 0; j < 4; j++) h = (h ^ h >> 15) * Ku; float y = h;",
    ),
    (
        "let mut y = a[i] * K.0; for j in 0..5 { y += warp::shuffle_xor_f32(y, 1 << j); }",
        "float y = a[i] * K.0f; for (int j = 0; j < 5; j++) y += __shfl_xor_sync(~0u, y, 1 << j);",
    ),
    (
        "let mut y = 0.0; for x in &a[..i] { y += (x * K.0).sqrt(); }",
        "float y = 0; for (size_t j = 0; j < i; j++) y += sqrtf(a[j] * K.0f);",
    ),
]

RUST_KERNEL = """
    #[kernel]
    pub fn k{index}(a: &[f32], mut out: DisjointSlice<f32>) {{
        let index = thread::index_1d();
        let (i, n) = (index.get(), a.len());
        let Some(out) = out.get_mut(index) else {{ return }};
        {body}
        *out = y;
    }}
"""

RUST_FILE = """#![allow(unused_variables)]
use cukiln::prelude::*;

#[cuda_module]
mod kernels {{
    use super::*;
{kernels}}}

fn main() -> Result<(), cukiln::Error> {{
    let device = Device::from_env()?;
    let (a, mut out) = (device.zeros(32)?, device.zeros(32)?);
    kernels::load(&device)?.k0(LaunchConfig::linear(1, 32), &a, &mut out)
}}
"""

CUDA_KERNEL = """
extern "C" __global__ void k{index}(const float* __restrict__ a, size_t n,
                                    float* __restrict__ out, size_t out_n) {{
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= out_n) return;
  {body}
  out[i] = y;
}}
"""


def _kernels(template: str, language: int, constants: list[int]) -> str:
    return "".join(
        template.format(index=index, body=BODIES[index % len(BODIES)][language].replace("K", str(constant)))
        for index, constant in enumerate(constants)
    )


def rust(constants: list[int]) -> str:
    """A program with one kernel for each constant, which launches the first."""
    return RUST_FILE.format(kernels=_kernels(RUST_KERNEL, 0, constants))


def cuda(constants: list[int]) -> str:
    """The same kernels in CUDA C++."""
    return _kernels(CUDA_KERNEL, 1, constants)
