//! Rays, projections and contacts. Shapes that overlap take a search that allocates.

use crates_test::{Input, Output, heap_case};
use parry3d::math::{Pose, Rotation, Vector};
use parry3d::query::{self, PointQuery, Ray, RayCast};
use parry3d::shape::{Capsule, Cuboid};

fn run(input: &mut Input<'_>, out: &mut Output) {
    let [here, there] = [(); 2].map(|()| {
        Pose::from_parts(
            Vector::from_array(input.f32s()),
            Rotation::from_array(input.f32s()).normalize(),
        )
    });
    let cuboid = Cuboid::new(Vector::from_array(input.f32s()).abs());
    let capsule = Capsule::new_y(input.f32().abs(), 0.5);
    let ray = Ray::new(Vector::from_array(input.f32s()), Vector::from_array(input.f32s()));
    out.put(cuboid.cast_ray(&here, &ray, 10.0, true));
    out.put(capsule.cast_ray(&there, &ray, 10.0, true));
    out.put(cuboid.project_point(&here, ray.origin, true).point.to_array());
    out.put(capsule.aabb(&there).mins.to_array());
    let contact = query::contact(&here, &cuboid, &there, &capsule, 1.0).unwrap();
    out.put(contact.map(|contact| contact.dist));
    out.put(contact.map(|contact| contact.normal1.to_array()));
}

heap_case!(run);
