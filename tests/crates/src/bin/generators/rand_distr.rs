//! Continuous and discrete distributions. Most take logarithms, so have a tolerance.

use crates_test::{Input, Output, case};
use rand::SeedableRng;
use rand_distr::{Beta, Binomial, Distribution, Exp, Gamma, Normal, Poisson, UnitSphere};
use rand_pcg::Pcg32;

fn run(input: &mut Input<'_>, out: &mut Output) {
    let rng = &mut Pcg32::seed_from_u64(input.u64());
    let (mean, shape) = (input.f64(), (1 + input.below(20)) as f64 / 4.0);
    let direction: [f32; 3] = UnitSphere.sample(rng);
    out.put(direction);
    out.put(Binomial::new(input.below(200) as u64, 0.3).unwrap().sample(rng));
    out.put(Poisson::new((1 + input.below(40)) as f64).unwrap().sample(rng));
    out.close_f64([
        Normal::new(mean, shape).unwrap().sample(rng),
        Exp::new(shape).unwrap().sample(rng),
        Gamma::new(shape, 2.0).unwrap().sample(rng),
        Beta::new(shape, 2.0).unwrap().sample(rng),
    ]);
    out.close_f32([Normal::new(input.f32(), 0.5).unwrap().sample(rng)]);
}

case!(run);
