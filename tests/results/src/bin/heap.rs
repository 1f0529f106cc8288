//! `Box`, `Vec`, `String` and the collections on the device heap, its size, and running out of it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;
use std::rc::Rc;

use cukiln::prelude::*;
use cukiln::{Error, ErrorKind};

#[repr(align(256))]
struct Aligned([u64; 3]);

fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |sum, byte| (sum ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}

fn work(seed: u64) -> [u64; 6] {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut numbers: Vec<_> =
        (0..seed % 90).map(|_| random.u32(..1000)).filter(|it| it % 3 > 0).collect();
    numbers.sort();
    numbers.dedup();
    numbers.shrink_to_fit();

    let mut text = format!("{numbers:?} {:>9.3} {:e}", random.f64() * 1e3, random.f32());
    write!(text, "{:#x?}", Some((seed, 'é'))).unwrap();

    let mut counts = BTreeMap::new();
    numbers.iter().for_each(|number| *counts.entry(number % 17).or_insert(0u64) += 1);
    let mut queue = VecDeque::from(numbers);
    queue.push_front(7);

    let offset = Rc::new(seed);
    let steps: Vec<Box<dyn Fn(u64) -> u64>> =
        vec![Box::new(|x| x * 3), Box::new(move |x| x + *offset)];
    let mut aligned: Vec<_> = (0..=seed % 3).map(|it| Aligned([it; 3])).collect();
    aligned.push(Aligned([seed; 3]));
    [
        digest(text.to_uppercase().as_bytes()),
        counts.iter().map(|(key, count)| u64::from(*key) * count).sum(),
        queue.iter().map(|it| u64::from(*it)).sum(),
        steps.iter().fold(1, |x, step| step(x)),
        std::hint::black_box(aligned.as_ptr()) as u64 % 256
            + aligned.iter().map(|it| it.0[2]).sum::<u64>(),
        std::hint::black_box(vec![0u64; seed as usize % 50]).iter().sum(),
    ]
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[heap]
    pub fn mixed(mut output: DisjointSlice<[u64; 6]>) {
        output.iter_mut().for_each(|(index, out)| *out = work(index as u64));
    }

    #[kernel]
    #[heap]
    pub fn try_to_take(bytes: usize, mut output: DisjointSlice<u8>) {
        let mut block = Vec::<u8>::new();
        let is_taken = block.try_reserve(bytes).is_ok();
        std::hint::black_box(block);
        output.iter_mut().for_each(|(_, out)| *out = is_taken.into());
    }

    #[kernel]
    #[heap]
    pub fn take(bytes: usize) {
        if (thread::blockIdx_x(), thread::threadIdx_x()) == (1, 2) {
            std::hint::black_box(Vec::<u8>::with_capacity(bytes));
        }
    }
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    device.set_heap_size(64 << 20)?;
    let module = kernels::load(&device)?;
    let mut output = device.zeros(1000)?;
    // The second launch gets blocks that the first has dirtied and freed.
    for _ in 0..2 {
        module.mixed(LaunchConfig::for_num_elems(1000), &mut output)?;
        assert_eq!(output.to_vec()?, (0..1000).map(work).collect::<Vec<_>>());
    }

    const TOO_MUCH: usize = 1 << 60;
    let mut is_taken = device.zeros(1)?;
    for (bytes, expected) in [(20 << 20, 1), (TOO_MUCH, 0)] {
        module.try_to_take(LaunchConfig::linear(1, 1), bytes, &mut is_taken)?;
        assert_eq!(is_taken.to_vec()?, [expected], "{bytes} bytes");
    }

    // On the CPU executor, running out ends the process, as it does for any host code.
    if device.is_gpu() {
        let late = device.set_heap_size(128 << 20).unwrap_err();
        assert!(late.to_string().contains("its size is fixed"), "{late}");
        let error = module.take(LaunchConfig::linear(2, 4), TOO_MUCH).unwrap_err();
        let expected = format!(
            "kernel `heap::kernels::take` ran out of heap in block [1, 0, 0], thread [2, 0, 0], which asked for {TOO_MUCH} bytes"
        );
        assert!(
            error.kind() == ErrorKind::KernelFailed && error.to_string().starts_with(&expected),
            "{error}"
        );
    }
    Ok(())
}
