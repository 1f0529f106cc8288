//! One entry of the catalog.

use std::ops::Range;

use crate::effects::Effects;
use crate::floor::Floor;

/// Where the `cukiln` crate defines its intrinsics.
pub const LIBRARY_PATH: &str = "cukiln::library::";

/// What a shard calls if it keeps tiles in dynamic shared memory.
pub const ALIGN_FOR_TILES: &str = "cukiln::library::shared::align_for_tiles";

/// What the lowerings refer to, besides LLVM's own intrinsics.
pub fn declarations(has_tiles: bool) -> String {
    let align = if has_tiles { 1024 } else { 128 };
    format!(
        "@cukiln_dynamic_shared = external addrspace(3) global [0 x i8], align {align}{DECLARATIONS}"
    )
}

const DECLARATIONS: &str = "
@cukiln_panic_mailbox = external addrspace(1) global [16 x i8], align 16
@cukiln_print_mailbox = external addrspace(1) global [16 x i8], align 16
@cukiln.probe = external constant [256 x i8]
declare i32 @vprintf(ptr, ptr)
declare noalias align 16 ptr @malloc(i64)
declare void @free(ptr)
";

/// The constant that holds the digits of the arch being built for. Codegen defines it.
pub const ARCH_CONSTANT: &str = "cukiln.arch";

/// The constant that holds what a probe of the CPU finds. Codegen makes it zero.
pub const PROBE_CONSTANT: &str = "cukiln.probe";

/// What `is_x86_feature_detected!` calls.
pub const FEATURE_TEST: &str = "std_detect::detect::cache::test";

type BodyOf = Box<dyn Fn(&[u64]) -> String + Send + Sync>;

/// A lowering, as the text IR of a function's body.
pub(crate) enum Body {
    Fixed(String),
    /// It depends on the first arguments, which are constants in each call.
    OfConstants {
        samples: &'static [&'static [u64]],
        body: BodyOf,
    },
}

/// A function that codegen lowers itself.
pub struct Intrinsic {
    /// The function's path in Rust.
    pub path: String,
    /// What users call to reach it; `None` for plumbing that has no floor of its own.
    pub public_name: Option<String>,
    /// The PTX instruction that it becomes; empty for plumbing.
    pub instruction: String,
    /// The archs and PTX versions that have that instruction.
    pub floor: Floor,
    /// What that instruction does besides computing its result.
    pub effects: Effects,
    /// What the hardware guarantees of an integer result.
    pub range: Option<Range<u64>>,
    /// The most dimensions that the launch of a kernel which reaches it may have.
    pub launch_dims: u32,
    /// The LLVM type that rustc gives its result.
    pub returns: &'static str,
    /// The LLVM types that rustc gives its parameters. The body knows them as `%a`, `%b` and so on.
    pub parameters: &'static [&'static str],
    pub(crate) body: Body,
}

impl Intrinsic {
    /// The name for messages.
    pub fn name(&self) -> &str {
        self.public_name.as_deref().unwrap_or(&self.path)
    }

    /// Such as `ptr %a, i32 %b`.
    pub(crate) fn parameter_list(&self) -> String {
        let named = self.parameters.iter().zip('a'..).map(|(ty, name)| format!("{ty} %{name}"));
        named.collect::<Vec<_>>().join(", ")
    }

    /// The lists of constants with which the tests prove it.
    pub fn samples(&self) -> &'static [&'static [u64]] {
        match self.body {
            Body::Fixed(_) => &[&[]],
            Body::OfConstants { samples, .. } => samples,
        }
    }

    /// How many of its first arguments must be constants, because PTX has them in the instruction.
    pub fn constants(&self) -> usize {
        self.samples()[0].len()
    }

    /// The name of the lowering for these constants, which with none is its path.
    pub fn symbol(&self, constants: &[u64]) -> String {
        constants.iter().fold(self.path.clone(), |name, constant| format!("{name}.{constant}"))
    }

    /// The lowering, as text IR that defines that symbol. It may refer to [`declarations`].
    pub fn definition(&self, constants: &[u64]) -> String {
        let (path, returns, parameters) =
            (self.symbol(constants), self.returns, self.parameter_list());
        let body = match &self.body {
            Body::Fixed(body) => body,
            Body::OfConstants { body, .. } => &body(constants),
        };
        format!("define {returns} @\"{path}\"({parameters}) alwaysinline {{\n{body}\n}}\n")
    }

    /// What the lowering calls: the name of each function, and the template of each inline PTX.
    /// One that depends on constants lists nothing, so passes take it for the user's inline PTX.
    pub(crate) fn callees(&self) -> Vec<&str> {
        let Body::Fixed(body) = &self.body else { return Vec::new() };
        let callees = body.split("call ").skip(1).filter_map(|call| {
            let (mark, rest) = call[call.find(['@', '"'])?..].split_at(1);
            rest.split(if mark == "@" { '(' } else { '"' }).next()
        });
        callees.collect()
    }

    /// The callees that stand for the intrinsic once it is inlined, and that its effects describe:
    /// the only one, or else those that hold the name of its instruction.
    pub fn operations(&self) -> Vec<&str> {
        let mut callees = self.callees();
        let is_only = callees.len() == 1;
        callees.retain(|it| {
            !self.instruction.is_empty() && (is_only || it.contains(&self.instruction))
        });
        callees
    }
}
