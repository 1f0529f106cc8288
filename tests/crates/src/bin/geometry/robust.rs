//! Exact predicates, on points in general position and on nearly degenerate ones.

use crates_test::{Input, Output, case};
use robust::{Coord, Coord3D, incircle, insphere, orient2d, orient3d};

fn run(input: &mut Input<'_>, out: &mut Output) {
    // Only points near one line get past the quick estimates to the exact stages.
    let degenerate = input.below(2) == 0;
    let points = [(); 5].map(|()| {
        let [x, y, z] = input.f64s();
        let nudged = |by| f64::from_bits(x.to_bits() + by as u64);
        let (y, z) =
            if degenerate { (nudged(input.below(3)), nudged(input.below(3))) } else { (y, z) };
        Coord3D { x, y, z }
    });
    let [a, b, c, d, e] = points;
    out.put([orient3d(a, b, c, d), insphere(a, b, c, d, e)]);
    let [a, b, c, d, _] = points.map(|Coord3D { x, y, .. }| Coord { x, y });
    out.put([orient2d(a, b, c), incircle(a, b, c, d)]);
}

case!(run);
