//! The crate's own functions, which must give the host's bits.

use crates_test::{Input, Output, case};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [x, y, z] = input.f64s();
    let large = libm::scalbn(x, input.below(200) as i32);
    out.put([libm::fma(x, y, z), libm::sqrt(x.abs()), libm::cbrt(y), libm::hypot(x, y)]);
    out.put([libm::sin(large), libm::cos(x), libm::tan(y), libm::atan2(x, y), libm::tanh(z)]);
    out.put([
        libm::exp(x),
        libm::log(y.abs()),
        libm::pow(x.abs(), y),
        libm::erf(z),
        libm::tgamma(x),
    ]);
    out.put([libm::floor(x), libm::round(y), libm::rint(z), libm::fmod(large, y)]);
    let [x, y, z] = input.f32s();
    out.put([libm::fmaf(x, y, z), libm::sqrtf(x.abs()), libm::sinf(x), libm::cosf(y)]);
    out.put([libm::expf(z), libm::logf(x.abs()), libm::powf(y.abs(), z), libm::ceilf(x)]);
}

case!(run);
