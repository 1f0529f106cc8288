use cukiln::parts::{Chunks, PerThread};
use cukiln::prelude::*;
use cukiln::{Error, View};

fn takes_an_element_twice(mut slice: DisjointSlice<u32>) {
    let (first, again) = (slice.iter_mut().next(), slice.get_mut(thread::index_1d()));
    drop((first, again));
}

fn takes_a_chunk_twice(mut chunks: DisjointChunks<u32, PerThread>) {
    let (first, again) = (chunks.iter_mut().next(), chunks.iter_mut().next());
    drop((first, again));
}

#[derive(View)]
pub struct Pair<'a> {
    from: &'a [u32],
    to: DisjointSlice<'a, u32>,
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn rows(_input: &[u32], _rows: DisjointChunks<u32, PerThread>) {}

    #[kernel]
    pub fn pair(#[view] _pair: Pair<'_>) {}

    #[kernel]
    pub fn keeps(#[view] _pair: Pair<'static>) {}
}

fn aliases(module: kernels::LoadedModule, config: LaunchConfig, mut buffer: DeviceBuffer<u32>) -> Result<(), Error> {
    module.rows(config, &buffer, Chunks::new(&mut buffer, 1))?;
    module.pair(config, PairArg { from: &buffer, to: &mut buffer })?;
    module.rows(config, &buffer.slice(..1)?, Chunks::new(&mut buffer.slice_mut(1..)?, 1))
}

fn outlives_its_buffer(buffer: DeviceBuffer<u32>) -> Result<Vec<u32>, Error> {
    let slice = buffer.slice(..)?;
    drop(buffer);
    slice.to_vec()
}

fn reads_during_a_copy(device: Device, from: DeviceBuffer<u32>) -> Result<u32, Error> {
    let mut pinned = device.pinned(0, 1)?;
    let elements = unsafe { pinned.as_slice() }?;
    device.copy(&from, &mut pinned)?;
    Ok(elements[0])
}

fn shortens_what_a_graph_copies<'a>(buffer: DeviceBuffer<&'static u8>) -> DeviceBuffer<&'a u8> {
    buffer
}

fn main() {}
