//! One warpgroup hands its registers to two others, which need more than a third of them each.

use cukiln::prelude::*;

const WARPGROUP: usize = 128;
const THREADS: usize = 3 * WARPGROUP;
/// More than the 168 registers that each of 384 threads starts with.
const HELD: usize = 192;

#[cuda_module]
mod kernels {
    use super::*;

    /// Reverses each column but the first 128.
    ///
    /// # Safety
    /// `rows` must be `HELD` rows of `THREADS` numbers, and the launch one block of `THREADS`.
    #[kernel]
    #[needs_cc(9.0)]
    #[launch_bounds(384, 1)]
    pub unsafe fn reverse(mut rows: DisjointSlice<u32>) {
        let column = thread::threadIdx_x() as usize;
        // SAFETY: whole warpgroups take each arm, and each thread stays in its own column.
        unsafe {
            if column < WARPGROUP {
                ptx_asm!("setmaxnreg.dec.sync.aligned.u32 24;", needs_cc = 9.0);
                return;
            }
            ptx_asm!("setmaxnreg.inc.sync.aligned.u32 240;", needs_cc = 9.0);
            let (top, mut held) = (rows.as_mut_ptr().add(column), [0; HELD]);
            #[unroll]
            for (row, value) in held.iter_mut().enumerate() {
                *value = top.add(row * THREADS).read_volatile();
            }
            #[unroll]
            for row in 0..HELD {
                top.add(row * THREADS).write_volatile(held[HELD - 1 - row]);
            }
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let mut rows = device.upload(&(0..(HELD * THREADS) as u32).collect::<Vec<_>>())?;
    // SAFETY: the buffer and the block have the sizes that the kernel asks for.
    unsafe { kernels::load(&device)?.reverse(LaunchConfig::linear(1, THREADS as u32), &mut rows) }?;
    for (index, value) in rows.to_vec()?.into_iter().enumerate() {
        let (row, column) = (index / THREADS, index % THREADS);
        let source = if column < WARPGROUP { row } else { HELD - 1 - row };
        assert_eq!(value as usize, source * THREADS + column, "row {row}, column {column}");
    }
    Ok(())
}
