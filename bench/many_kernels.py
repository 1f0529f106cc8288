"""Sets of the same kernels in Rust and in CUDA C++. Each kernel has its own constant, written `K`."""

# Each pair computes `y` from the input `a`, the index `i` and the length `n`.
_SHORT = [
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

_LOOPING = [
    (
        """let mut y = a[i];
        for _ in 0..n % 7 { y = (y * K.0).tanh() + y.cos(); }""",
        """float y = a[i];
        for (size_t j = 0; j < n % 7; j++) y = tanhf(y * K.0f) + cosf(y);""",
    ),
    (
        """let mut top = a.iter().skip(i).take(64).fold(-K.0, |top: f32, x| top.max(*x));
        for j in 0..5 { top = top.max(warp::shuffle_xor_f32(top, 1 << j)); }
        let mut sum = (a[i] - top).exp();
        for j in 0..5 { sum += warp::shuffle_xor_f32(sum, 1 << j); }
        let y = sum.ln() + top;""",
        """float top = -K.0f;
        for (size_t j = i; j < n && j < i + 64; j++) top = fmaxf(top, a[j]);
        for (int j = 0; j < 5; j++) top = fmaxf(top, __shfl_xor_sync(~0u, top, 1 << j));
        float sum = expf(a[i] - top);
        for (int j = 0; j < 5; j++) sum += __shfl_xor_sync(~0u, sum, 1 << j);
        float y = logf(sum) + top;""",
    ),
    (
        """let mut y = a[i] + K.0;
        for step in [1, 2, 4, 8, 16] {
            let below = warp::shuffle_up_f32(y, step);
            if warp::lane_id() >= step { y += below; }
        }""",
        """float y = a[i] + K.0f;
        for (unsigned step = 1; step < 32; step *= 2) {
          float below = __shfl_up_sync(~0u, y, step);
          if (threadIdx.x % 32 >= step) y += below;
        }""",
    ),
    (
        """let mut y = 0.0;
        for pair in a.chunks_exact(2) { y += (pair[0] - a[i]).atan2(pair[1] + K.0); }""",
        """float y = 0;
        for (size_t j = 0; j + 1 < n; j += 2) y += atan2f(a[j] - a[i], a[j + 1] + K.0f);""",
    ),
    (
        """let (mut y, mut steps) = (a[i].abs() + 1.0, 0);
        while (y.powf(1.5) - K.0).abs() > 0.01 && steps < n { y -= (y.powf(1.5) - K.0) / y.sqrt(); steps += 1; }""",
        """float y = fabsf(a[i]) + 1;
        for (size_t steps = 0; fabsf(powf(y, 1.5f) - K.0f) > 0.01f && steps < n; steps++)
          y -= (powf(y, 1.5f) - K.0f) / sqrtf(y);""",
    ),
    (
        """let mut y = 0.0;
        for row in 0..n / 64 { for column in 0..3 { y += a[row * 64 + column] * a[(i + row) % n] + K.0; } }""",
        """float y = 0;
        for (size_t row = 0; row < n / 64; row++)
          for (int column = 0; column < 3; column++) y += a[row * 64 + column] * a[(i + row) % n] + K.0f;""",
    ),
]

SETS = {"short": _SHORT, "looping": _LOOPING}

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


def _kernels(template: str, language: int, kind: str, constants: list[int]) -> str:
    bodies = SETS[kind]
    return "".join(
        template.format(index=index, body=bodies[index % len(bodies)][language].replace("K", str(constant)))
        for index, constant in enumerate(constants)
    )


def rust(kind: str, constants: list[int]) -> str:
    """A program with one kernel for each constant, which launches the first."""
    return RUST_FILE.format(kernels=_kernels(RUST_KERNEL, 0, kind, constants))


def cuda(kind: str, constants: list[int]) -> str:
    """The same kernels in CUDA C++."""
    return _kernels(CUDA_KERNEL, 1, kind, constants)
