//! A path tracer over a tree of spheres, and a ray marcher.

use cukiln::prelude::*;

use super::vec3::Vec3;

cukiln::launchers!();

#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Material {
    Diffuse(Vec3),
    Mirror(Vec3),
    Light(Vec3),
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
    pub material: Material,
}

/// With `count` above 0 it holds that many spheres from `first` on. Otherwise its children are there.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Node {
    pub low: Vec3,
    pub first: u32,
    pub high: Vec3,
    pub count: u32,
}

struct Ray {
    origin: Vec3,
    direction: Vec3,
}

impl Sphere {
    fn hit(&self, ray: &Ray) -> Option<f32> {
        let offset = ray.origin - self.centre;
        let along = offset.dot(ray.direction);
        let discriminant = along * along - offset.dot(offset) + self.radius * self.radius;
        if discriminant < 0.0 {
            return None;
        }
        Some(-along - discriminant.sqrt()).filter(|distance| *distance > 1e-3)
    }
}

impl Node {
    fn is_hit(&self, origin: Vec3, inverse: Vec3, limit: f32) -> bool {
        let (a, b) = ((self.low - origin) * inverse, (self.high - origin) * inverse);
        let (near, far) = (a.zip(b, f32::min), a.zip(b, f32::max));
        near.x.max(near.y).max(near.z).max(0.0) <= far.x.min(far.y).min(far.z).min(limit)
    }
}

fn nearest<'a>(ray: &Ray, nodes: &[Node], spheres: &'a [Sphere]) -> Option<(f32, &'a Sphere)> {
    let inverse = ray.direction.map(f32::recip);
    let (mut stack, mut depth) = ([0u32; 32], 1);
    let (mut limit, mut found) = (f32::MAX, None);
    while depth > 0 {
        depth -= 1;
        let node = &nodes[stack[depth] as usize];
        if !node.is_hit(ray.origin, inverse, limit) {
            continue;
        }
        if node.count == 0 {
            stack[depth] = node.first + 1;
            stack[depth + 1] = node.first;
            depth += 2;
            continue;
        }
        for sphere in &spheres[node.first as usize..][..node.count as usize] {
            if let Some(distance) = sphere.hit(ray).filter(|it| *it < limit) {
                (limit, found) = (distance, Some(sphere));
            }
        }
    }
    found.map(|sphere| (limit, sphere))
}

fn uniform(state: &mut u32) -> f32 {
    *state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = ((*state >> ((*state >> 28) + 4)) ^ *state).wrapping_mul(277_803_737);
    (((word >> 22) ^ word) >> 8) as f32 / 16_777_216.0
}

fn through_pixel(index: usize, side: usize) -> Vec3 {
    let place = |at: usize| (at as f32 + 0.5) / side as f32 - 0.5;
    Vec3::new(place(index % side), place(index / side), 1.0).normalised()
}

#[kernel]
pub fn path_tracer(
    nodes: &[Node],
    spheres: &[Sphere],
    side: usize,
    mut image: DisjointSlice<[f32; 3]>,
) {
    let index = thread::index_1d();
    let (pixel, mut light) = (index.get(), Vec3::default());
    let Some(out) = image.get_mut(index) else { return };
    let mut random = pixel as u32;
    for _ in 0..4 {
        let mut ray =
            Ray { origin: Vec3::new(0.0, 0.0, -2.5), direction: through_pixel(pixel, side) };
        let mut tint = Vec3::splat(0.25);
        for _ in 0..4 {
            let Some((distance, sphere)) = nearest(&ray, nodes, spheres) else {
                light = light + tint * (0.5 + 0.5 * ray.direction.y);
                break;
            };
            let origin = ray.origin + ray.direction * distance;
            let normal = (origin - sphere.centre) * sphere.radius.recip();
            let (colour, direction) = match sphere.material {
                Material::Light(colour) => {
                    light = light + tint * colour;
                    break;
                }
                Material::Mirror(colour) => {
                    (colour, ray.direction - normal * (2.0 * ray.direction.dot(normal)))
                }
                Material::Diffuse(colour) => {
                    let mut next = || uniform(&mut random) - 0.5;
                    (colour, normal + Vec3::new(next(), next(), next()))
                }
            };
            (ray, tint) = (Ray { origin, direction: direction.normalised() }, tint * colour);
        }
    }
    *out = light.to_array();
}

#[derive(Clone, Copy)]
#[repr(C, u32)]
pub enum Solid {
    Ball { centre: Vec3, radius: f32 },
    Cube { centre: Vec3, half: f32 },
    Ring { centre: Vec3, radius: f32 },
}

impl Solid {
    fn distance(&self, point: Vec3) -> f32 {
        match *self {
            Self::Ball { centre, radius } => (point - centre).dot(point - centre).sqrt() - radius,
            Self::Cube { centre, half } => {
                let beyond = (point - centre).map(|it| (it.abs() - half).max(0.0));
                beyond.dot(beyond).sqrt()
            }
            Self::Ring { centre, radius } => {
                let Vec3 { x, y, z } = point - centre;
                let across = (x * x + y * y).sqrt() - radius;
                (across * across + z * z).sqrt() - 0.25 * radius
            }
        }
    }
}

#[kernel]
pub fn ray_marcher(solids: &[Solid], side: usize, mut depths: DisjointSlice<f32>) {
    for (pixel, out) in depths.iter_mut() {
        let (direction, mut depth) = (through_pixel(pixel, side), 0.0);
        for _ in 0..64 {
            let point = Vec3::new(0.0, 0.0, -2.5) + direction * depth;
            let step = solids.iter().map(|solid| solid.distance(point)).fold(f32::MAX, f32::min);
            depth += step;
            if step < 1e-3 || depth > 5.0 {
                break;
            }
        }
        *out = depth.min(5.0);
    }
}
