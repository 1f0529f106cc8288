//! The special registers that say where a thread is.

use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    // The ranges are the hardware's limits. They let LLVM drop overflow and sign handling.
    let registers = [
        ("threadIdx", "tid", Effects::PER_THREAD, 0, [1024, 1024, 64]),
        ("blockDim", "ntid", Effects::PURE, 1, [1025, 1025, 65]),
        ("blockIdx", "ctaid", Effects::PURE, 0, [0x7fff_ffff, 65535, 65535]),
        ("gridDim", "nctaid", Effects::PURE, 1, [0x8000_0000, 65536, 65536]),
    ];
    let mut entries = Vec::new();
    for (name, register, effects, start, ends) in registers {
        for (axis, end) in ["x", "y", "z"].into_iter().zip(ends) {
            let (path, register) = (format!("thread::{name}_{axis}"), format!("{register}.{axis}"));
            entries.push(
                entry(&path, &format!("%{register}"), "i32", &[], effects)
                    .range(start..end)
                    .call(&format!("@llvm.nvvm.read.ptx.sreg.{register}()")),
            );
        }
    }
    entries.push(
        entry("warp::lane_id", "%laneid", "i32", &[], Effects::PER_THREAD)
            .range(0..32)
            .call("@llvm.nvvm.read.ptx.sreg.laneid()"),
    );
    entries
}
