//! Inputs that have a structure.

use fastrand::Rng;

use crate::kernels::rays::{Material, Node, Solid, Sphere};
use crate::kernels::text::{Slot, mix};
use crate::kernels::vec3::Vec3;

pub fn point(random: &mut Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - Vec3::splat(1.0)
}

/// Random spheres, and a tree that halves them along each axis in turn.
pub fn spheres(random: &mut Rng, count: usize) -> (Vec<Node>, Vec<Sphere>) {
    let sphere = |index: usize| {
        let colour = point(random).map(|it| 0.7 + 0.25 * it);
        let material = match index % 8 {
            0 => Material::Light(colour),
            1 | 2 => Material::Mirror(colour),
            _ => Material::Diffuse(colour),
        };
        Sphere { centre: point(random), radius: 0.02 + 0.02 * random.f32(), material }
    };
    let (mut spheres, mut nodes) = (Vec::from_iter((0..count).map(sphere)), vec![Node::default()]);
    let mut pending = vec![(0, 0..count, 0)];
    while let Some((node, range, depth)) = pending.pop() {
        let own = &mut spheres[range.clone()];
        let corner = |sign: f32, pick: fn(f32, f32) -> f32| {
            let corners = own.iter().map(|it| it.centre + Vec3::splat(sign * it.radius));
            corners.reduce(|a, b| a.zip(b, pick)).unwrap_or_default()
        };
        let (low, high) = (corner(-1.0, f32::min), corner(1.0, f32::max));
        nodes[node] = Node { low, first: range.start as u32, high, count: own.len() as u32 };
        if own.len() > 4 {
            own.sort_by(|a, b| {
                a.centre.to_array()[depth % 3].total_cmp(&b.centre.to_array()[depth % 3])
            });
            let (first, middle) = (nodes.len(), range.start.midpoint(range.end));
            (nodes[node].first, nodes[node].count) = (first as u32, 0);
            nodes.extend([Node::default(); 2]);
            pending.extend([
                (first, range.start..middle, depth + 1),
                (first + 1, middle..range.end, depth + 1),
            ]);
        }
    }
    (nodes, spheres)
}

pub fn solid(random: &mut Rng) -> Solid {
    let (centre, size) = (point(random), 0.1 + 0.2 * random.f32());
    match random.u8(..3) {
        0 => Solid::Ball { centre, radius: size },
        1 => Solid::Cube { centre, half: size },
        _ => Solid::Ring { centre, radius: size },
    }
}

/// Where each row starts, and its sorted columns, which lie near the diagonal.
pub fn graph(random: &mut Rng, rows: u32) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        let mut own =
            Vec::from_iter((0..random.u32(1..128)).map(|_| (row + random.u32(..4096)) % rows));
        own.sort_unstable();
        own.dedup();
        columns.extend(own);
        starts.push(columns.len() as u32);
    }
    (starts, columns)
}

/// A table that holds the keys from 1 to `keys`.
pub fn table(slots: usize, keys: u32) -> Vec<Slot> {
    let mut table = vec![Slot::default(); slots];
    for key in 1..=keys {
        let free = (mix(key) as usize..).map(|at| at % slots).find(|at| table[*at].key == 0);
        table[free.expect("there is room")] = Slot { key, value: !key };
    }
    table
}
