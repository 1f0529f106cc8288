//! The catalog of cukiln's device intrinsics.
//!
//! An intrinsic is an ordinary Rust function whose body serves the CPU executor. Codegen replaces
//! that body with the lowering given here. The arch check and the docs read the same entries.

mod entries;
mod table;

use std::sync::LazyLock;

pub use table::markdown_table;

/// Where the `cukiln` crate defines its intrinsics.
pub const LIBRARY_PATH: &str = "cukiln::library::";

/// The lowest arch that any supported toolkit has, as the digits of its name.
pub const LOWEST_CC: u32 = 50;

/// The PTX version that [`LOWEST_CC`] needs, times ten.
pub const LOWEST_PTX: u32 = 40;

/// A function that codegen lowers itself.
#[derive(Debug)]
pub struct Intrinsic {
    /// The function's path in Rust.
    pub path: String,
    /// What users call to reach it; `None` for plumbing that has no floor of its own.
    pub public_name: Option<String>,
    /// The PTX that it becomes, for the docs.
    pub instruction: String,
    /// The lowest arch that has it, as the digits of its name.
    pub min_cc: u32,
    /// The lowest PTX version that has it, times ten.
    pub min_ptx: u32,
    /// The LLVM type that rustc gives its result.
    pub returns: &'static str,
    /// The LLVM types that rustc gives its parameters. The body knows them as `%a`, `%b` and so on.
    pub parameters: &'static [&'static str],
    body: String,
}

impl Intrinsic {
    /// The name for messages.
    pub fn name(&self) -> &str {
        self.public_name.as_deref().unwrap_or(&self.path)
    }

    /// The lowering, as LLVM IR that defines `symbol`. It may refer to [`DECLARATIONS`].
    pub fn definition(&self, symbol: &str) -> String {
        let named = self.parameters.iter().zip('a'..).map(|(ty, name)| format!("{ty} %{name}"));
        let parameters = named.collect::<Vec<_>>().join(", ");
        let Self { returns, body, .. } = self;
        format!("define {returns} @\"{symbol}\"({parameters}) alwaysinline {{\n{body}\n}}\n")
    }
}

/// What the lowerings refer to, besides LLVM's own intrinsics.
pub const DECLARATIONS: &str = "
@cukiln_dynamic_shared = external addrspace(3) global [0 x i8], align 128
declare i32 @vprintf(ptr, ptr)
";

/// The constant that holds the digits of the arch being built for. Codegen defines it.
pub const ARCH_CONSTANT: &str = "cukiln.arch";

/// Every intrinsic.
pub static CATALOG: LazyLock<Vec<Intrinsic>> = LazyLock::new(entries::all);

/// The intrinsic that the Rust function at `path` is, if any.
pub fn find(path: &str) -> Option<&'static Intrinsic> {
    CATALOG.iter().find(|intrinsic| intrinsic.path == path)
}
