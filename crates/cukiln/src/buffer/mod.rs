//! Memory on a device, and slices of it.

mod kinds;
mod lending;
mod making;
mod methods;
mod region;

pub use self::kinds::{BufferSlice, BufferSliceMut, DeviceBuffer, PinnedBuffer};
