//! Typed points, boxes and transforms.

use crates_test::{Input, Output, case};
use euclid::Angle;
use euclid::default::{Box2D, Point2D, Point3D, Rotation3D, Transform3D, Vector3D};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (u, v) = (Vector3D::from(input.f32s::<3>()), Vector3D::from(input.f32s::<3>()));
    out.put([u.cross(v), u.normalize(), u.reflect(v.normalize())].map(|vector| vector.to_array()));
    let transform = Transform3D::from_array(input.f32s()).then_translate(u);
    out.put(transform.inverse().map(|inverse| inverse.then(&transform).to_array()));
    out.put(transform.transform_point3d(Point3D::from(input.f32s::<3>())).map(|p| p.to_array()));

    let mut bounds = || Box2D::from_points([(); 3].map(|()| Point2D::from(input.f32s::<2>())));
    let (a, b) = (bounds(), bounds());
    out.put(a.intersection(&b).map(|common| common.area()));
    out.put(a.union(&b).round_out().to_i32().size().to_array());

    // This takes sines.
    let rotation = Rotation3D::around_axis(u, Angle::radians(input.f32()));
    out.close_f32(rotation.transform_vector3d(v.normalize()).to_array());
}

case!(run);
