//! The assembler's warning is traced to the line of the inline PTX too.
// WARN: --arch sm_90
// COUNT: 1 warning: kernel
// HAS: warning: kernel `asm_warning::kernels::hinted` ... Pragma 'unheard_of' unsupported ... asm_warning.rs:12:18

#[cukiln::cuda_module]
pub mod kernels {
    #[cukiln::kernel]
    pub fn hinted() {
        cukiln::thread::sync_threads();
        // SAFETY: it is no instruction.
        unsafe { cukiln::ptx_asm!(".pragma \"unheard_of\";", needs_cc = 5.0) }
    }
}
