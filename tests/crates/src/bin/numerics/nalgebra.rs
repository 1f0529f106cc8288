//! Matrices of fixed size, their decompositions, and rotations.

use crates_test::{Input, Output, case};
use nalgebra::{Matrix3, Matrix4, UnitQuaternion, Vector3, Vector4};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let a = Matrix4::from_column_slice(&input.f64s::<16>());
    let b = Vector4::from(input.f64s::<4>());
    out.put((a * b).as_slice());
    out.put([a.determinant(), b.norm()]);
    out.put(a.try_inverse().as_ref().map(|inverse| inverse.as_slice()));
    out.put(a.lu().solve(&b).as_ref().map(|solution| solution.as_slice()));
    out.put(a.qr().r().as_slice());
    let positive = a * a.transpose() + Matrix4::identity();
    out.put(positive.cholesky().unwrap().solve(&b).as_slice());

    let (u, v) = (Vector3::from(input.f32s::<3>()), Vector3::from(input.f32s::<3>()));
    out.put(u.cross(&v).normalize().as_slice());

    // These take sines and hypotenuses.
    out.close_f32((UnitQuaternion::from_scaled_axis(u) * v.normalize()).into());
    out.close_f64(Matrix3::from_column_slice(&input.f64s::<9>()).singular_values().into());
}

case!(run);
