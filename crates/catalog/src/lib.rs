//! The catalog of cukiln's device intrinsics.
//!
//! An intrinsic is an ordinary Rust function whose body serves the CPU executor. Its entry here says
//! all that codegen knows of it: the lowering that replaces that body, its floor, its effects and the
//! range of its result. The passes, the arch check and the docs all read the same entries.

mod asm;
mod builder;
mod effects;
mod entries;
mod floor;
mod intrinsic;
mod lookup;
mod table;

pub use self::effects::{Convergence, Effects, Memory, Uniformity};
pub use self::floor::Floor;
pub use self::intrinsic::{
    ALIGN_FOR_TILES, ARCH_CONSTANT, FEATURE_TEST, Intrinsic, LIBRARY_PATH, PROBE_CONSTANT,
    declarations,
};
pub use self::lookup::{CATALOG, find, find_operation};
pub use self::table::markdown_table;
pub use entries::barriers::GRID_BARRIER;
pub use entries::synchronisation::{MEETING, MEETING_BYSTANDER, PLAIN_BARRIER};
