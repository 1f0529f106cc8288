use cukiln::View;
use cukiln::parts::{Chunks, PerBlock, PerThread, PerWarp, Tiles};
use cukiln::prelude::*;
use cukiln::thread::BlockIndex;

fn takes_the_whole_of_its_blocks_chunk(mut chunks: DisjointChunks<u32, PerBlock>) {
    chunks.iter_mut().next().unwrap().as_mut_slice();
}

fn takes_a_row_of_its_warps_tile(mut tiles: DisjointTiles<u32, PerWarp>) {
    tiles.iter_mut().next().unwrap().row_mut(0);
}

fn changes_the_owner(chunks: DisjointChunks<u32, PerBlock>) -> DisjointChunks<u32, PerThread> {
    chunks
}

fn strides_over_another_mapping(mut slice: DisjointSlice<u32, BlockIndex>) {
    slice.iter_mut();
}

#[derive(Clone, Copy)]
struct Large([u64; 64]);
impl cukiln::SliceArgMut<Large> for DeviceBuffer<u8> {}
impl cukiln::SliceArg<Large> for &DeviceBuffer<u8> {}

enum Everybody {}
impl cukiln::parts::Owner for Everybody {}

#[derive(View)]
struct NoLifetime {
    value: u32,
}

#[derive(View)]
struct Mutable<'a> {
    all: &'a mut [u32],
}

#[derive(View)]
struct Owning<'a> {
    data: &'a [u32],
    name: String,
}

pub trait Pick {
    type Element;
}

impl Pick for fn(&u8) {
    type Element = [u64; 8];
}

#[allow(coherence_leak_check)]
impl Pick for fn(&'static u8) {
    type Element = u32;
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn rows(_rows: DisjointChunks<u32, PerBlock>) {}

    #[kernel]
    pub fn picked(_rows: DisjointChunks<<fn(&'_ u8) as Pick>::Element, PerBlock>) {}

    #[kernel]
    pub fn by_reference(#[view] _view: &[u32]) {}
}

fn launch(module: kernels::LoadedModule, config: LaunchConfig, mut buffer: DeviceBuffer<u32>) {
    _ = module.picked(config, Chunks::new(&mut buffer, 1));
    _ = module.rows(config, Tiles::new(&mut buffer, [1, 1], [1, 1]));
    _ = module.rows(config, Chunks::new(&mut buffer.slice(..).unwrap(), 1));
}

fn main() {}
