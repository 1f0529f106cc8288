//! Hashing and comparing strings.

use cukiln::prelude::*;

cukiln::launchers!();

fn murmur3(bytes: &[u8]) -> u32 {
    let scramble =
        |word: u32| word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let words = bytes.chunks_exact(4);
    let tail = words.remainder().iter().rev().fold(0, |word, byte| word << 8 | u32::from(*byte));
    let hash = words.fold(0u32, |hash, word| {
        let word = u32::from_le_bytes(word.try_into().unwrap());
        (hash ^ scramble(word)).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    mix(hash ^ scramble(tail) ^ bytes.len() as u32)
}

pub fn mix(hash: u32) -> u32 {
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

#[kernel]
pub fn hash_strings(text: &[u8], starts: &[u32], mut hashes: DisjointSlice<u32>) {
    for (index, out) in hashes.iter_mut() {
        *out = murmur3(&text[starts[index] as usize..starts[index + 1] as usize]);
    }
}

/// A key of 0 marks an empty slot.
#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Slot {
    pub key: u32,
    pub value: u32,
}

fn look_up(table: &[Slot], key: u32) -> Option<u32> {
    let slots = (mix(key) as usize..).map(|at| table[at % table.len()]);
    slots.take_while(|slot| slot.key != 0).find(|slot| slot.key == key).map(|slot| slot.value)
}

#[kernel]
pub fn hash_join(table: &[Slot], keys: &[u32], mut values: DisjointSlice<u32>) {
    for (index, out) in values.iter_mut() {
        *out = look_up(table, keys[index]).unwrap_or(0);
    }
}

#[kernel]
pub fn edit_distance(words: &[[u8; 16]], query: &[u8], mut distances: DisjointSlice<u32>) {
    for (index, out) in distances.iter_mut() {
        let word = words[index];
        let mut row: [u32; 16] = std::array::from_fn(|at| at as u32 + 1);
        for (done, wanted) in query.iter().enumerate() {
            let (mut diagonal, mut left) = (done as u32, done as u32 + 1);
            for (cell, letter) in row.iter_mut().zip(word) {
                left = (diagonal + u32::from(letter != *wanted)).min(left + 1).min(*cell + 1);
                diagonal = std::mem::replace(cell, left);
            }
        }
        *out = row[15];
    }
}
