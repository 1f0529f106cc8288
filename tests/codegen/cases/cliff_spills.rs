//! A spill is a cliff in a hot loop, and not elsewhere. Launch bounds cap the registers, here at 32. The
//! three archs encode branches differently.
// WARN: --arch sm_90
// COUNT: 3 warning: kernel
// KERNEL: crowded
// HAS: spills registers to local memory in a hot loop ... cliff_spills.rs:46: ... for row in rows {
// HAS: help: keep fewer values alive ... #[cliffs(allow(loop_spill))]
// KERNEL: called
// HAS: in a hot loop ... cliff_spills.rs:46:
// KERNEL: switching
// HAS: in a hot loop ... cliff_spills.rs:74:
// WARN: --arch sm_80 --line-info
// COUNT: 3 warning: kernel
// COUNT: 2 cliff_spills.rs:46:
// WARN: --arch sm_100
// COUNT: 3 warning: kernel
// COUNT: 2 cliff_spills.rs:46:
// RUN: --arch sm_90
// KERNEL: switching
// HAS: brx.idx
// KERNEL: allowed
// SPILLS: yes
// KERNEL: straight
// SPILLS: yes
// KERNEL: around
// SPILLS: yes
// KERNEL: printing
// SPILLS: yes

#[cukiln::cuda_module]
pub mod kernels {
    use cukiln::prelude::*;

    type Row = [u32; 48];

    #[inline(always)]
    fn multiply(state: &mut Row, row: &Row) {
        for (own, factor) in state.iter_mut().zip(row) {
            *own = own.wrapping_mul(*factor);
        }
    }

    #[inline(always)]
    fn product(rows: &[Row], out: &mut Row) {
        let mut state = [thread::threadIdx_x(); 48];
        for row in rows {
            multiply(&mut state, row);
        }
        *out = state;
    }

    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn crowded(rows: &[Row], mut out: DisjointSlice<Row>) {
        product(rows, out.get_mut(thread::index_1d()).unwrap());
    }

    #[inline(never)]
    fn apart(rows: &[Row], out: &mut Row) {
        product(rows, out);
    }

    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn called(rows: &[Row], mut out: DisjointSlice<Row>) {
        apart(rows, out.get_mut(thread::index_1d()).unwrap());
    }

    /// The loop goes through a jump table.
    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn switching(rows: &[Row], mut out: DisjointSlice<Row>) {
        let mut state = [thread::threadIdx_x(); 48];
        for row in rows {
            match state[0] % 8 {
                0 => state[1] /= row[0] | 1,
                1 => state[2] %= row[1] | 1,
                2 => state[3] ^= row[9],
                3 => state[4] += row[17],
                4 => state[5] -= row[23],
                5 => state[6] |= row[30],
                6 => state[7] &= row[35],
                _ => state[8] >>= row[41] % 32,
            }
            multiply(&mut state, row);
        }
        *out.get_mut(thread::index_1d()).unwrap() = state;
    }

    #[kernel]
    #[launch_bounds(1024, 2)]
    #[cliffs(allow(loop_spill))]
    pub fn allowed(rows: &[Row], mut out: DisjointSlice<Row>) {
        product(rows, out.get_mut(thread::index_1d()).unwrap());
    }

    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn straight(mut out: DisjointSlice<Row>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        let state = out.map(|value| warp::shuffle_down(value, 1));
        for (out, value) in out.iter_mut().zip(state.iter().rev()) {
            *out = warp::shuffle_down(*value, 2);
        }
    }

    /// A line of output costs more than its spills.
    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn printing(rows: &[Row], mut out: DisjointSlice<Row>) {
        let mut state = [thread::threadIdx_x(); 48];
        for row in rows {
            multiply(&mut state, row);
            let first = state[0];
            println!("{first}");
        }
        *out.get_mut(thread::index_1d()).unwrap() = state;
    }

    /// It spills before its loop and refills after it.
    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn around(next: &[u32], mut out: DisjointSlice<Row>) {
        let out = out.get_mut(thread::index_1d()).unwrap();
        let state = out.map(|value| warp::shuffle_down(value, 1));
        let mut node = state[47];
        while node > 9 {
            node = next[node as usize];
        }
        for (out, value) in out.iter_mut().zip(&state) {
            *out = value ^ node;
        }
    }
}
