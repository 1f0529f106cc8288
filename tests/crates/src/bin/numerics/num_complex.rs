//! Complex arithmetic, and with a tolerance the functions that go through polar form.

use crates_test::{Input, Output, case};
use num_complex::{Complex32, Complex64};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (a, b) =
        (Complex64::new(input.f64(), input.f64()), Complex64::new(input.f64(), input.f64()));
    let results = [a * b + a, a / b, a.conj().inv(), b.powu(input.below(9) as u32)];
    out.put(results.map(|z| [z.re, z.im]));
    for z in [a.exp(), a.ln(), b.sqrt(), b.sin()] {
        out.close_f64([z.re, z.im]);
    }

    let c = Complex32::new(input.f32(), input.f32());
    let orbit = std::iter::successors(Some(c), |z| Some(z * z + c));
    out.put(orbit.take(100).position(|z| z.norm_sqr() > 4.0));
    out.close_f32([c.norm(), c.arg()]);
}

case!(run);
