//! Memory on a device, and slices of it.

mod kinds;
mod lending;
mod making;
mod methods;
mod region;
mod tensor;

pub use self::kinds::{BufferSlice, BufferSliceMut, DeviceBuffer, PinnedBuffer};
pub use self::tensor::{Tensor, TensorMut};
