//! Vectors, matrices and rotors, singly and four at a time.

use crates_test::{Input, Output, case};
use ultraviolet::{Mat4, Rotor3, Vec3, Vec3x4};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let vectors = [(); 4].map(|()| Vec3::from(input.f32s::<3>()));
    let [a, b, c, _] = vectors;
    let rotor = Rotor3::from_rotation_between(a.normalized(), b.normalized());
    out.put([a.cross(b), a.reflected(b.normalized()), rotor * c].map(<[f32; 3]>::from));
    let matrix = Mat4::from(input.f32s::<16>()) * Mat4::look_at(a, b, Vec3::unit_y());
    out.put(*matrix.inversed().as_array());

    let (rays, normal) = (Vec3x4::from(vectors), Vec3x4::splat(c.normalized()));
    out.put(rays.dot(normal).to_array());
    let reflected: [Vec3; 4] = rays.normalized().reflected(normal).into();
    out.put(reflected.map(<[f32; 3]>::from));

    // This takes sines.
    out.close_f32((Rotor3::from_rotation_xz(input.f32()) * c.normalized()).into());
}

case!(run);
