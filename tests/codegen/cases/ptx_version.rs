//! The PTX version is the lowest that serves the arch and the instructions in use.
// RUN: --arch sm_75
// HAS: .version 6.3 ... .target sm_75
// RUN: --arch sm_80
// HAS: .version 7.0 ... .target sm_80
// RUN: --arch sm_90a
// HAS: .version 8.0 ... .target sm_90a
// RUN: --arch sm_100f
// HAS: .version 8.8 ... .target sm_100f
// RUN: --arch sm_120
// HAS: .version 8.7 ... .target sm_120
// FAIL: --arch sm_85
// HAS: cannot generate code for sm_85 ... sm_86

#[cukiln::cuda_module]
pub mod kernels {
    #[kernel]
    pub fn nothing() {}
}
