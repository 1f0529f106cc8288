//! The kernels that a finished image defines, and the checks that it has all that it must.

mod check;
mod cubin;
mod machine_loops;
mod model;
mod ptx;
mod ptx_lines;
mod spills;

pub use self::check::{InventoryError, ReadError, serves};
pub use self::cubin::{CubinError, is_cubin};
pub use self::model::{Entry, Inventory, Resources};
pub use self::spills::{SpillingLoop, spilling_loops};
