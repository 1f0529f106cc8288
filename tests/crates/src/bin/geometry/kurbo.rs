//! Bézier curves: evaluation, bounds, length, and the nearest point.

use crates_test::{Input, Output, heap_case};
use kurbo::{
    Affine, CubicBez, ParamCurve, ParamCurveArclen, ParamCurveArea, ParamCurveDeriv,
    ParamCurveExtrema, ParamCurveNearest, Point,
};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [a, b, c, d, target] = [(); 5].map(|()| Point::new(input.f64(), input.f64()));
    let curve = Affine::new(input.f64s()) * CubicBez::new(a, b, c, d);
    let t = input.below(256) as f64 / 256.0;
    out.put(
        [curve.eval(t), curve.deriv().eval(t), curve.subsegment(0.0..t).p2].map(|p| [p.x, p.y]),
    );
    out.put(curve.signed_area());
    let bounds = curve.bounding_box();
    out.put([bounds.x0, bounds.y0, bounds.x1, bounds.y1]);

    // These may take hypotenuses, roots and angles.
    out.close_f64([curve.arclen(1e-9), curve.nearest(target, 1e-9).distance_sq]);
    out.close_f64(Affine::rotate_about(input.f64(), target).as_coeffs());
}

heap_case!(run);
