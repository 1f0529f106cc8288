//! Each finding shows the user's own line, with line info or without.
// FAIL: --arch sm_75
// KERNEL: in_a_dependency
// HAS: --> ... user_lines.rs:19:5 ... 19 |     habits::needs_host() ... |     ^^^^^^^^^^^^^^^^^^
// HAS: = note: path: user_lines::kernels::in_a_dependency ... -> user_lines::helper ... -> exact::habits::needs_host (exact 1.2.3) ... = help:
// KERNEL: live_call
// HAS: user_lines.rs:41:9 ... habits::needs_host(); // This one runs.
// KERNEL: above_the_floor
// HAS: user_lines.rs:46:9 ... warp::redux_sync_add(u32::MAX, x); ... needs_cc(8.0)
// KERNEL: as_a_whole
// HAS: user_lines.rs:51:5 ... pub fn as_a_whole() {} ... ^^^^^^^^^^^^^^^^^^^
// FAIL: --arch sm_75 --line-info
// KERNEL: in_a_dependency
// HAS: user_lines.rs:19:5

use cukiln::prelude::*;
use exact::habits;
fn helper() -> u32 {
    habits::needs_host()
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn in_a_dependency(count: u32) {
        (0..count).for_each(|_| _ = helper());
    }

    #[kernel]
    pub fn allowed() {
        println!("this one builds");
    }

    #[kernel]
    pub fn live_call() {
        if !arch::is_gpu() {
            habits::needs_host();
        }
        habits::needs_host(); // This one runs.
    }

    #[kernel]
    pub fn above_the_floor(x: u32) {
        warp::redux_sync_add(u32::MAX, x);
    }

    #[kernel]
    #[launch_bounds(1024, 2)]
    pub fn as_a_whole() {}
}
