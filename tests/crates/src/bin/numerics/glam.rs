//! Vectors, matrices and quaternions, which use SSE2 on the host.

use crates_test::{Input, Output, case};
use glam::{Mat4, Quat, Vec3, Vec3A, Vec4};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let (a, b) = (Vec3A::from_array(input.f32s()), Vec3A::from_array(input.f32s()));
    let vectors = [a.min(b), a.max(b), a.cross(b), a.normalize(), a.lerp(b, 0.3), a.abs().floor()];
    out.put(vectors.map(|vector| vector.to_array()));
    out.put([a.dot(b), a.length(), a.min_element()]);
    out.put([a == b, a.min(b) == a, a.cmplt(b).any()]);

    let mut rotation = || Quat::from_array(input.f32s()).normalize();
    let (p, q) = (rotation(), rotation());
    out.put([p * q, p.inverse(), p.lerp(q, 0.3)].map(|rotation| rotation.to_array()));
    out.put((p * a).to_array());

    let matrix = Mat4::from_cols_array(&input.f32s());
    let pose = Mat4::from_rotation_translation(p, b.into());
    out.put([matrix * pose, matrix.inverse(), matrix.transpose()].map(|m| m.to_cols_array()));
    out.put(matrix.determinant());
    out.put((matrix * Vec4::from_array(input.f32s())).to_array());
    out.put(pose.transform_point3a(a).to_array());

    // These take sines.
    out.close_f32(Quat::from_axis_angle(Vec3::from(a).normalize(), input.f32()).to_array());
    out.close_f32(p.slerp(q, 0.3).to_array());
}

case!(run);
