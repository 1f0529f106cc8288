//! A kernel that the assembler warns of.

use cukiln::prelude::*;

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn hinted() {
        // SAFETY: it is no instruction.
        unsafe { ptx_asm!(".pragma \"unheard_of\";", needs_cc = 5.0) }
    }
}
