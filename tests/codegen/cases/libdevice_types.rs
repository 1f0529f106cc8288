//! A libdevice function that is declared with the wrong types is refused, and not called with garbage.
// FAIL: --arch sm_80
// HAS: `__nv_erff` is declared as `double (double)` ... in libdevice it is `float (float)`

use cukiln::prelude::*;

#[device]
unsafe extern "C" {
    fn __nv_erff(x: f64) -> f64;
}

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn erf(x: f64, mut out: DisjointSlice<f64>) {
        // SAFETY: it never runs.
        *out.get_mut(thread::index_1d()).unwrap() = unsafe { __nv_erff(x) };
    }
}
