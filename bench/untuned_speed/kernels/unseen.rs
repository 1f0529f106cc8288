//! Kernels that were written after all of codegen's steps for speed, and that none has had in view.

use std::array::from_fn;

use cukiln::prelude::*;

use super::signals::Complex;
use super::vec3::Vec3;

cukiln::launchers!();

#[kernel]
pub fn mandelbrot(side: usize, mut steps: DisjointSlice<u32>) {
    for (index, out) in steps.iter_mut() {
        let place = |at: usize| 2.5 * at as f32 / side as f32;
        let c = Complex { re: place(index % side) - 2.0, im: place(index / side) - 1.25 };
        let orbit = std::iter::successors(Some(c), |z| Some(*z * *z + c));
        *out = orbit.take(256).take_while(|z| z.re * z.re + z.im * z.im < 4.0).count() as u32;
    }
}

fn quarter_round(state: &mut [u32; 16], [a, b, c, d]: [usize; 4]) {
    for (x, y, z, turn) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
        state[x] = state[x].wrapping_add(state[y]);
        state[z] = (state[z] ^ state[x]).rotate_left(turn);
    }
}

/// Enciphers each block with ChaCha20. `key` is the first state, but for its counter.
#[kernel]
pub fn chacha(key: &[u32], plain: &[[u32; 16]], mut cipher: DisjointSlice<[u32; 16]>) {
    for (index, out) in cipher.iter_mut() {
        let mut first: [u32; 16] = key.try_into().unwrap();
        first[12] = index as u32;
        let mut state = first;
        for _ in 0..10 {
            for column in 0..4 {
                quarter_round(&mut state, from_fn(|row| 4 * row + column));
            }
            for column in 0..4 {
                quarter_round(&mut state, from_fn(|row| 4 * row + (column + row) % 4));
            }
        }
        *out = from_fn(|at| state[at].wrapping_add(first[at]) ^ plain[index][at]);
    }
}

/// One step of heat in a cube, whose walls are at 0.
#[kernel]
pub fn heat_step(cells: &[f32], side: usize, mut next: DisjointSlice<f32>) {
    for (index, out) in next.iter_mut() {
        let mut around = 0.0;
        for stride in [1, side, side * side] {
            let at = index / stride % side;
            if at > 0 {
                around += cells[index - stride];
            }
            if at + 1 < side {
                around += cells[index + stride];
            }
        }
        *out = 0.4 * cells[index] + 0.1 * around;
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Vertex {
    pub position: Vec3,
    pub bones: [u8; 4],
    pub weights: [f32; 4],
}

/// Each bone is the three rows of an affine map.
#[kernel]
pub fn skinning(vertices: &[Vertex], bones: &[[[f32; 4]; 3]], mut moved: DisjointSlice<[f32; 3]>) {
    for (index, out) in moved.iter_mut() {
        let Vertex { position, bones: own, weights } = vertices[index];
        let by = |bone: u8| {
            let [x, y, z] =
                bones[usize::from(bone)].map(|[x, y, z, w]| Vec3::new(x, y, z).dot(position) + w);
            Vec3::new(x, y, z)
        };
        *out = own
            .into_iter()
            .zip(weights)
            .map(|(bone, weight)| by(bone) * weight)
            .sum::<Vec3>()
            .to_array();
    }
}

/// Four letters of Base64 for each three bytes.
#[kernel]
pub fn base64(bytes: &[u8], mut letters: DisjointSlice<u32>) {
    let letter = |six: u8| match six {
        0..26 => b'A' + six,
        26..52 => b'a' + six - 26,
        52..62 => b'0' + six - 52,
        62 => b'+',
        _ => b'/',
    };
    for (index, out) in letters.iter_mut() {
        let bits =
            bytes[3 * index..][..3].iter().fold(0, |bits, byte| bits << 8 | u32::from(*byte));
        *out = u32::from_le_bytes([18, 12, 6, 0].map(|shift| letter((bits >> shift & 63) as u8)));
    }
}
