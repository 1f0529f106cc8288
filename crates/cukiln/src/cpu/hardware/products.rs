//! `wgmma`: how its descriptors address shared memory, and the products that are in flight.
//!
//! A product is computed when it is issued, and its operands count as being read until each warp has
//! waited for it. No program that passes can tell that from computing it as late as possible.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::clocks::{Actor, Stamp};
use super::history::{CHUNK, Kind, Line};
use super::uses::{Use, Uses};
use crate::cpu::memory::is_poison;
use crate::number::Number;
use crate::tensor_shape::swizzled;

/// The rows of A.
const M: usize = 64;
/// The bytes along K of one instruction.
const DEPTH: usize = 32;

/// A matrix in shared memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Operand {
    pub(crate) base: usize,
    /// PTX's matrix descriptor, with an address that counts from `base`.
    pub(crate) descriptor: u64,
    pub(crate) is_transposed: bool,
}

impl Operand {
    /// The address of an element of `size` bytes, by PTX's canonical layouts.
    fn address(&self, size: usize, mn: usize, k: usize) -> usize {
        let field = |shift: u32| (self.descriptor >> shift & 0x3fff) as usize * CHUNK;
        let (start, leading, stride) = (self.base + field(0), field(16), field(32));
        let width = [16, 128, 64, 32][(self.descriptor >> 62) as usize];
        let (row, byte) = if self.is_transposed { (k, mn * size) } else { (mn, k * size) };
        let (down, across) = if self.is_transposed && width == CHUNK {
            (leading, stride)
        } else {
            (stride, leading)
        };
        swizzled(
            start + row / 8 * down + row % 8 * width + byte / width * across + byte % width,
            width,
        )
    }

    /// The address of each chunk of a matrix with `len` rows or columns.
    fn chunks(&self, size: usize, len: usize) -> Vec<usize> {
        let (mn_step, k_step) =
            if self.is_transposed { (CHUNK / size, 1) } else { (1, CHUNK / size) };
        let row = |mn| (0..DEPTH / size).step_by(k_step).map(move |k| self.address(size, mn, k));
        (0..len).step_by(mn_step).flat_map(row).collect()
    }

    /// Whether nothing has written any of it. Rows whose results go unused may be left so.
    ///
    /// # Safety
    ///
    /// Its chunks must be valid for reads.
    unsafe fn is_unwritten(&self, size: usize, len: usize) -> bool {
        // SAFETY: the same contract.
        let read = |chunk| unsafe { *std::ptr::with_exposed_provenance::<[u8; CHUNK]>(chunk) };
        self.chunks(size, len).into_iter().all(|chunk| is_poison(chunk, &read(chunk)))
    }

    /// Its values, with K varying fastest.
    ///
    /// # Safety
    ///
    /// Its chunks must be valid for reads.
    unsafe fn values(&self, number: Number, len: usize) -> Vec<f64> {
        let (size, depth) = (number.bytes(), DEPTH / number.bytes());
        let value = |index: usize| {
            let (from, mut bits) = (self.address(size, index / depth, index % depth), 0u64);
            // SAFETY: the same contract, and no number is larger than `bits`.
            unsafe {
                (&raw mut bits)
                    .cast::<u8>()
                    .copy_from(std::ptr::with_exposed_provenance(from), size)
            };
            number.factor(bits)
        };
        (0..len * depth).map(value).collect()
    }
}

/// One instruction, as all threads of a warpgroup must give it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Product {
    pub(crate) n: usize,
    pub(crate) numbers: [Number; 2],
    /// `None` where it is in registers.
    pub(crate) a: Option<Operand>,
    pub(crate) b: Operand,
}

impl Product {
    /// The shared memory that it reads.
    pub(in crate::cpu) fn ranges(&self) -> Vec<Range<usize>> {
        let size = self.numbers[0].bytes();
        let mut chunks = self.b.chunks(size, self.n);
        chunks.extend(self.a.iter().flat_map(|a| a.chunks(size, M)));
        chunks.sort_unstable();
        let runs = chunks.chunk_by(|a, b| b - a <= CHUNK);
        runs.map(|run| run[0]..run[run.len() - 1] + CHUNK).collect()
    }
}

/// A's values from each thread's four registers.
fn values_of_registers(registers: &[[u32; 4]], number: Number) -> Vec<f64> {
    let (size, depth) = (number.bytes(), DEPTH / number.bytes());
    let value = |index: usize| {
        let (row, byte) = (index / depth, index % depth * size);
        let thread = row / 16 * 32 + row % 8 * 4 + byte % 16 / 4;
        number.factor((registers[thread][row / 8 % 2 + byte / 16 * 2] >> (byte % 4 * 8)).into())
    };
    (0..M * depth).map(value).collect()
}

/// Tests run unoptimised, where plain loops take a fifth of the time of iterators.
fn multiply(a: &[f64], b: &[f64], n: usize) -> Arc<[f64]> {
    let depth = a.len() / M;
    let dot = |index: usize| {
        let (row, col, mut sum, mut k) = (index / n * depth, index % n * depth, 0.0, 0);
        while k < depth {
            sum += a[row + k] * b[col + k];
            k += 1;
        }
        sum
    };
    (0..M * n).map(dot).collect()
}

#[derive(Default)]
pub(in crate::cpu) struct Warpgroup {
    /// What its threads have given so far for the next instruction.
    offered: Option<Product>,
    registers: Vec<[u32; 4]>,
    /// The latest product, by rows.
    pub(in crate::cpu) result: Arc<[f64]>,
    /// The group of each product in flight, the number of its use, and when each warp waited for it.
    in_flight: Vec<(u32, u64, [Option<Stamp>; 4])>,
}

impl Warpgroup {
    pub(in crate::cpu) fn offer(
        &mut self,
        thread: usize,
        product: Product,
        a: [u32; 4],
    ) -> Result<(), String> {
        if *self.offered.get_or_insert(product) != product {
            return Err("the threads of a warpgroup differ in a wgmma's shape or tiles".to_owned());
        }
        self.registers.resize(128, [0; 4]);
        self.registers[thread] = a;
        Ok(())
    }

    /// Computes the product that every thread has offered.
    ///
    /// # Safety
    ///
    /// `ranges` must be that product's, and shared memory of the block.
    pub(in crate::cpu) unsafe fn issue(
        &mut self,
        uses: &mut Uses,
        (block, index): (usize, u32),
        ranges: Vec<Range<usize>>,
        group: u32,
        line: Line,
    ) -> Result<(), String> {
        let Product { n, numbers: [left, right], a, b } =
            self.offered.take().expect("it was offered");
        let (warps, size) =
            ([0, 1, 2, 3].map(|warp| Actor::Warp(block, 4 * index + warp)), left.bytes());
        // SAFETY: the same contract.
        let number =
            unsafe { uses.start(&warps, Use { block, ranges, kind: Kind::Product, line }) }?;
        // SAFETY: the same contract.
        if unsafe { b.is_unwritten(size, n) || a.is_some_and(|a| a.is_unwritten(size, M)) } {
            return Err(
                "it reads a tile that nothing has written; check the phase of the wait before it"
                    .to_owned(),
            );
        }
        self.in_flight.push((group, number, [None; 4]));
        // SAFETY: the same contract.
        let (a, b) = unsafe { (a.map(|a| a.values(left, M)), b.values(right, n)) };
        self.result =
            multiply(&a.unwrap_or_else(|| values_of_registers(&self.registers, left)), &b, n);
        Ok(())
    }

    /// Notes that a warp has waited for its first `groups` groups.
    pub(in crate::cpu) fn retire(
        &mut self,
        uses: &mut Uses,
        (block, warp): (usize, u32),
        groups: u32,
    ) -> Result<(), String> {
        let now = uses.clocks.stamp(Actor::Warp(block, warp));
        for (_, _, waits) in self.in_flight.iter_mut().filter(|(group, ..)| *group < groups) {
            waits[warp as usize % 4].get_or_insert(now);
        }
        let mut ended =
            self.in_flight.extract_if(.., |(.., waits)| waits.iter().all(Option::is_some));
        ended.try_for_each(|(_, number, waits)| {
            uses.end(number, &Vec::from_iter(waits.into_iter().flatten())).map(drop)
        })
    }
}

/// By the block, and the index in it.
pub(in crate::cpu) type Warpgroups = HashMap<(usize, u32), Warpgroup>;
