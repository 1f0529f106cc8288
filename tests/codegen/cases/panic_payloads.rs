//! `panic_any` goes through a closure in `std`, whose last parameter is not the panic's location.
// RUN: --arch sm_90 --line-info
// HAS: .loc ... trap;
// RUN: --arch sm_90
// HAS: trap;

#[cukiln::cuda_module]
mod kernels {
    #[cukiln::kernel]
    pub fn raises(code: u32) {
        if code > 0 {
            std::panic::panic_any(code);
        }
    }
}
