//! Lifts kernels out of rustc's bitcode and lowers them to PTX.
