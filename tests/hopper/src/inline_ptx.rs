//! The forms of `ptx_asm!`. Each has a body for the CPU, which must give the same.

use cukiln::prelude::*;
use cukiln::{Device, Error};

use crate::fragments::map;

fn with_immediates<const SHIFT: u32>(x: u32) -> u32 {
    let y: u32;
    // SAFETY: it only computes.
    unsafe {
        ptx_asm!("shl.b32 %0, %1, %2;", "add.s32 %0, %0, %3; // %%", out("=r") y, in("r") x, in("n") SHIFT + 1, const -7,
            needs_cc = 5.0, options(register_only), cpu = y = (x << (SHIFT + 1)).wrapping_sub(7));
    }
    y
}

macro_rules! bitwise {
    ($instruction:literal, $more:expr, $x:ident, $on_cpu:expr) => {
        ptx_asm!(concat!($instruction, ".b32 %0, %0, ", 0xff, ";"), $more, inout("+r") $x, needs_cc = 5.0, cpu = $on_cpu)
    };
}

fn concatenated(mut x: u32) -> u32 {
    // SAFETY: it only computes.
    unsafe { bitwise!("xor", "not.b32 %0, %0;", x, x = !(x ^ 0xff)) };
    x
}

/// The output is written before the input is read, and `sum` starts as the same value.
fn clobbered_early(x: u32) -> [u32; 2] {
    let (y, mut sum): (u32, _);
    sum = x;
    // SAFETY: it only computes.
    unsafe {
        ptx_asm!("mov.u32 %0, 5; add.u32 %1, %1, 1; add.u32 %0, %0, %2; add.u32 %1, %1, %2;",
            out("=&r") y, inout("+&r") sum, in("r") x, needs_cc = 5.0, cpu = (y, sum) = (x + 5, 2 * x + 1));
    }
    [y, sum]
}

fn with_arrays(x: u32) -> [u32; 6] {
    let (mut halves, quarters, whole): ([u32; 2], [u16; 4], u64);
    halves = [x, 7];
    // SAFETY: it only computes.
    unsafe {
        ptx_asm!("mov.b64 %0, %2; mov.b64 %1, %0; mov.b64 %0, %3; mov.b64 %2, %0;",
        out("=&l") whole, out("=&h") quarters, inout("+&r") halves, in("r") [9u32, x], needs_cc = 5.0,
        cpu = {
            quarters = [x as u16, (x >> 16) as u16, 7, 0];
            (halves, whole) = ([9, halves[0]], u64::from(x) << 32 | 9);
        });
    }
    [
        halves[0],
        halves[1],
        quarters[0].into(),
        quarters[1].into(),
        quarters[2].into(),
        (whole >> 32) as u32,
    ]
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    #[needs_cc("9.0a")]
    pub fn fence() {
        // SAFETY: a whole warpgroup runs it, with nothing in flight.
        unsafe {
            ptx_asm!("wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned %0;", const 0, needs_cc = 9.0a, cpu = ());
        }
    }
}

pub fn check(device: &Device) -> Result<(), Error> {
    let all = |x| (with_immediates::<2>(x), concatenated(x), clobbered_early(x), with_arrays(x));
    let results = map(device, &[0x0003_0002; 32], all)?;
    assert_eq!(
        results,
        [(
            0x0018_0009,
            0xfffc_ff02,
            [0x0003_0007, 0x0006_0005],
            [9, 0x0003_0002, 2, 3, 7, 0x0003_0002]
        ); 32]
    );
    kernels::load(device)?.fence(LaunchConfig::linear(1, 128))
}
