//! Reads as much of NVVM IR as it takes to list its kernels, and to keep them through a link.

mod lexer;
mod outline;

pub use self::outline::{Kernel, Outline, TooDeep};
