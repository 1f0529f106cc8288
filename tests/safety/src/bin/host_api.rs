//! Slices, pinned memory, events, graphs and occupancy, with the same results on every device.

use std::panic::{RefUnwindSafe, UnwindSafe};

use cukiln::parts::{Chunks, PerBlock, PerThread, Tiles};
use cukiln::prelude::*;
use cukiln::vector::U32x4;
use cukiln::{BufferSlice, BufferSliceMut, Error, ErrorKind, Occupancy, PinnedBuffer};

const ONE: LaunchConfig = LaunchConfig::linear(1, 32);

#[constant]
static UNUSED: ConstantMemory<u32> = ConstantMemory::new(1);

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn add(input: &[u32], amount: u32, mut output: DisjointSlice<u32>) {
        output.iter_mut().for_each(|(i, out)| *out += input[i] + amount);
    }

    #[kernel]
    #[launch_bounds(96)]
    pub fn parts(_chunks: DisjointChunks<u32, PerBlock>, _shared: SharedMemory<[u64]>) {}

    #[kernel]
    pub fn tiles(mut tiles: DisjointTiles<u32, PerThread>) {
        tiles.iter_mut().for_each(|mut tile| tile.iter_mut().for_each(|(_, out)| *out = 1));
    }
}

#[track_caller]
fn refused<T>(result: Result<T, Error>, text: &str) {
    let error = result.map(drop).expect_err(text);
    assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(text), "{error}");
}

fn slices(device: &Device) -> Result<(), Error> {
    let (module, mut data) = (kernels::load(device)?, device.upload(&[1, 2, 3, 4, 5, 6])?);
    let (front, mut back) = data.split_at_mut(3)?;
    module.add(ONE, &front.slice(1..)?, 10, &mut back.slice_mut(..=1)?)?;
    back.slice_mut(2..)?.copy_from(&[9])?;
    assert_eq!(back.to_vec()?, [16, 18, 9]);
    assert_eq!(data.to_vec()?, [1, 2, 3, 16, 18, 9]);
    assert!(data.slice(6..)?.to_vec()?.is_empty());
    refused(data.slice(..=usize::MAX), "has no elements");
    refused(data.slice(2..)?.slice(..5), "a buffer of 4 has no elements 0..5");
    refused(data.split_at_mut(7), "has no elements");
    refused(data.slice(1..)?.as_vectors::<U32x4>(), "multiple of 16");
    refused(device.copy(&device.zeros::<u32>(2)?, &mut data), "2 values to a buffer of 6");

    let address = data.as_mut_ptr();
    // SAFETY: `data` stands for another library, and outlives these uses on its own stream.
    let (from, mut to) = unsafe {
        (
            BufferSlice::from_raw_parts(device, address, 2),
            BufferSliceMut::from_raw_parts(device, address.add(4), 2),
        )
    };
    module.add(ONE, &from, 0, &mut to)?;
    assert_eq!(to.to_vec()?, [19, 11]);
    if device.is_gpu() {
        refused(
            kernels::load(&device.new_stream()?)?.add(ONE, &from, 0, &mut to),
            "the stream that it was borrowed for",
        );
    }
    Ok(())
}

/// Another crate's type, for which no program can implement `Zeroable`.
fn foreign_types(device: &Device) -> Result<(), Error> {
    for len in [0, 1, 2, 1000] {
        let value = std::num::Wrapping([3u8, 4, 5]);
        assert_eq!(device.filled(value, len)?.to_vec()?, vec![value; len]);
    }
    Ok(())
}

fn bad_parts(device: &Device) -> Result<(), Error> {
    let (module, mut data) = (kernels::load(device)?, device.zeros::<u32>(10)?);
    refused(module.parts(ONE, Chunks::new(&mut data, 0), 1), "0 elements");
    for len in [1 << 20, usize::MAX / 8 + 2] {
        refused(module.parts(ONE, Chunks::new(&mut data, 1), len), "shared memory");
    }
    let cases = [
        ([3, 4], 4, [1, 1], "the buffer has 10"),
        ([2, 4], 3, [1, 1], "overlap"),
        ([2, 4], 4, [1, 0], "cannot be empty"),
        ([3, 1], usize::MAX / 2 + 1, [1, 1], "the buffer has 10"),
    ];
    for (size, stride, tile, text) in cases {
        refused(module.tiles(ONE, Tiles::new(&mut data, size, tile).with_stride(stride)), text);
    }
    let deep = LaunchConfig { block_dim: (2, 2, 2), ..ONE };
    refused(module.tiles(deep, Tiles::new(&mut data, [2, 4], [1, 1])), "2-dimensional");
    module.tiles(ONE, Tiles::new(&mut data, [2, 3], [usize::MAX; 2]).with_stride(7))?;
    assert_eq!(data.to_vec()?, [1, 1, 1, 0, 0, 0, 0, 1, 1, 1]);
    Ok(())
}

/// Two buffers go round between a stream that copies and one that computes, with no wait by the host.
fn pipeline(device: &Device) -> Result<(), Error> {
    const LEN: usize = 1000;
    let (copier, computer) = (device.new_stream()?, device.new_stream()?);
    let (module, mut total) = (kernels::load(&computer)?, device.zeros::<u32>(LEN)?);
    let (mut host, mut staged) =
        (device.pinned(0u32, 8 * LEN)?, [device.zeros(LEN)?, device.zeros(LEN)?]);
    // SAFETY: no other library sees the elements.
    unsafe { host.as_mut_slice() }?.iter_mut().zip(0..).for_each(|(value, index)| *value = index);
    let start = computer.record()?;
    for batch in 0..8 {
        copier.copy(&host.slice(batch * LEN..(batch + 1) * LEN)?, &mut staged[batch % 2])?;
        module.add(ONE, &staged[batch % 2], 0, &mut total)?;
    }
    let end = computer.record()?;
    copier.wait(&end)?;
    copier.copy(&total, &mut host.slice_mut(..LEN)?)?;
    assert!(
        host.to_vec()?[..LEN]
            .iter()
            .zip(0..)
            .all(|(sum, index)| *sum == 8 * index + 28 * LEN as u32)
    );
    assert!(end.is_complete()? && end.duration_since(&start)? > start.duration_since(&end)?);
    module.add(ONE, &total, 1, &mut host.slice_mut(..1)?)?;
    // SAFETY: as above.
    assert_eq!(unsafe { host.as_slice() }?[0], 56 * LEN as u32 + 1);
    Ok(())
}

fn graphs(device: &Device) -> Result<(), Error> {
    let (mut input, mut total, mut last) =
        (device.upload(&[1, 2])?, device.zeros(2)?, device.zeros(2)?);
    let mut escaped = None;
    let mut graph = device.capture(|device| {
        escaped = Some(device.clone());
        refused(device.zeros::<u32>(1), "cannot allocate");
        refused(device.synchronize(), "cannot wait");
        assert!(device.stream().is_none());
        refused(device.set_global(&UNUSED, 2), "cannot use a global");
        kernels::load(device)?.add(ONE, &input, 100, &mut total)?;
        device.copy(&total, &mut last)
    })?;
    assert_eq!(total.to_vec()?, [0, 0]);
    graph.launch()?;
    input.copy_from(&[10, 20])?;
    refused(
        kernels::load(&escaped.expect("it was set"))?.add(ONE, &input, 0, &mut last),
        "capture that is over",
    );

    // The graph keeps its buffers, so new ones cannot take their place.
    drop((input, total));
    let others = [device.upload(&[666, 666])?, device.upload(&[666, 666])?];
    let mut graph =
        std::thread::spawn(move || graph.launch().map(|()| graph)).join().expect("no panic")?;
    assert_eq!(last.to_vec()?, [211, 222]);
    assert!(others.iter().all(|other| other.to_vec().is_ok_and(|it| it == [666, 666])));
    if device.is_gpu() {
        let elsewhere = device.new_stream()?;
        refused(elsewhere.copy(&others[0], &mut last), "a graph on another stream");
        graph.launch()?;
        drop(graph);
        elsewhere.copy(&others[0], &mut last)?;
    }

    let pinned = device.pinned(0, 2)?;
    refused(device.capture(|device| device.copy(&pinned, &mut last)), "PinnedBuffer");
    device.capture(|_| Ok(()))?.launch()
}

fn occupancy(device: &Device) -> Result<(), Error> {
    let (module, input, mut data) =
        (kernels::load(device)?, device.filled(1, 5000)?, device.zeros::<u32>(5000)?);
    let config = Occupancy::of(|config| module.add(config, &input, 1, &mut data))?.config();
    module.add(config, &input, 1, &mut data)?;
    assert_eq!(data.to_vec()?, [2; 5000]);

    let mut with =
        |len| Occupancy::of(|config| module.parts(config, Chunks::new(&mut data, 1), len));
    let (light, heavy) = (with(0)?, with(5000)?);
    assert_eq!((heavy.shared_bytes - light.shared_bytes, heavy.max_threads), (40_000, 96));
    assert_eq!((heavy.blocks_per_multiprocessor(97), heavy.config().block_dim.0), (0, 96));
    let [light_blocks, heavy_blocks] = [light, heavy].map(|it| it.blocks_per_multiprocessor(96));
    assert!(heavy_blocks > 0 && (heavy_blocks < light_blocks || !device.is_gpu()), "{heavy:?}");
    refused(Occupancy::of(|_| Ok(())), "needs a launch");
    Ok(())
}

const _: fn() = || {
    fn is_shareable<T: Send + Sync + UnwindSafe + RefUnwindSafe>() {}
    is_shareable::<(
        Device,
        DeviceBuffer<u32>,
        PinnedBuffer<u32>,
        BufferSlice<u32>,
        kernels::LoadedModule,
    )>();
};

fn main() -> Result<(), Error> {
    let first = Device::from_env()?;
    for device in [first.new_stream()?, first] {
        [slices, foreign_types, bad_parts, pipeline, graphs, occupancy]
            .iter()
            .try_for_each(|case| case(&device))?;
    }
    Ok(())
}
