//! Times the sha2 crate, in two versions, against `sha256.cu`, which it builds with the `nvcc` on the
//! `PATH`. Each thread hashes one message, and every digest is compared with the host's.

#[path = "../kernel_speed/nvcc.rs"]
mod nvcc;
#[path = "../kernel_speed/timing.rs"]
mod timing;

use cukiln::prelude::*;
use cukiln::{Arg, Module};
use sha2::Digest as _;
use sha2_newest::Digest as _;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const LENGTHS: [usize; 4] = [32, 64, 1000, 4096];
const CONTENDERS: [&str; 3] = ["sha2 0.10", "sha2 0.11", "nvcc"];
const MOST_MESSAGES: usize = 1 << 20;
const MOST_BYTES: usize = 1 << 31;
/// The most time that a Rust kernel may take, as a multiple of its peer's.
const LIMIT: f64 = 1.10;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn sha256(input: &[u8], len: usize, mut digests: DisjointSlice<[u8; 32]>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(digest) = digests.get_mut(index) {
            *digest = sha2::Sha256::digest(&input[i * len..][..len]).into();
        }
    }

    #[kernel]
    pub fn sha256_newest(input: &[u8], len: usize, mut digests: DisjointSlice<[u8; 32]>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(digest) = digests.get_mut(index) {
            *digest = sha2_newest::Sha256::digest(&input[i * len..][..len]).into();
        }
    }
}

/// Checks each contender on `count` messages of `len` bytes, and returns their milliseconds.
fn contest(device: &Device, peers: &Module, len: usize, count: usize) -> Result<[f64; 3]> {
    let mut messages = vec![0; count * len];
    fastrand::fill(&mut messages);
    let expected: Vec<[u8; 32]> =
        messages.chunks(len).map(|message| sha2::Sha256::digest(message).into()).collect();

    let (rust, peer) = (kernels::load(device)?, peers.kernel("sha256")?);
    let (input, config) = (device.upload(&messages)?, LaunchConfig::for_num_elems(count));
    let run = |contender, digests: &mut DeviceBuffer<[u8; 32]>| match contender {
        0 => rust.sha256(config, &input, len, digests),
        1 => rust.sha256_newest(config, &input, len, digests),
        _ => {
            let (len, count) = (Arg::value(&len), Arg::value(&count));
            // SAFETY: the buffers hold `count` messages of `len` bytes, and `count` digests.
            unsafe {
                peer.launch(config, [Arg::pointer(&input), len, Arg::pointer_mut(digests), count])
            }
        }
    };

    let blank = vec![[0; 32]; count];
    let mut digests = device.upload(&blank)?;
    for (contender, name) in CONTENDERS.into_iter().enumerate() {
        digests.copy_from(&blank)?;
        run(contender, &mut digests)?;
        if digests.to_vec()? != expected {
            return Err(format!("{name} differs from the host on {len} bytes").into());
        }
    }
    let stream = device.stream().ok_or("this needs a GPU")?;
    timing::medians(stream, |contender| Ok(run(contender, &mut digests)?))
}

fn main() -> Result {
    fastrand::seed(1);
    let (device, folder) = (Device::gpu(0)?.new_stream()?, tempfile::tempdir()?);
    let cubin = nvcc::build(folder.path(), include_str!("sha256.cu"))?;
    let peers = Module::from_files(&device, &[cubin])?;

    println!("On {device}:\n\n| Bytes | Messages | Crate | cukiln, ms | nvcc, ms | Ratio |");
    println!("|---|---|---|---|---|---|");
    let mut worst = 0.0f64;
    for len in LENGTHS {
        let count = MOST_MESSAGES.min(MOST_BYTES / len);
        let [rust @ .., theirs] = contest(&device, &peers, len, count)?;
        for (name, ours) in CONTENDERS.into_iter().zip(rust) {
            let ratio = ours / theirs;
            println!("| {len} | {count} | {name} | {ours:.4} | {theirs:.4} | {ratio:.3} |");
            worst = worst.max(ratio);
        }
    }
    if worst > LIMIT {
        return Err(format!("the worst ratio, {worst:.3}, is above {LIMIT:.2}").into());
    }
    Ok(())
}
