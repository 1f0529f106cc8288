//! A GPU, through cudarc.

mod cache;
mod capture;
mod console;
mod context;
mod driver;
mod failure;
mod gate;
mod image;
mod launch;
mod memory;
mod stack;
mod stream;
mod tensor_map;

pub(crate) use self::capture::{Executable, foreign_capture, is_captured};
pub use self::driver::version as driver_version;
pub(crate) use self::image::{Function, LoadedImage};
pub(crate) use self::stream::{Gpu, is_per_thread};
