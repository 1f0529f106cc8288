//! The JSON files that codegen writes for the later stages.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::claim::Claim;
use crate::cliff::{CliffLevels, Loss};
use crate::descriptor::InstanceId;
pub use crate::descriptor::{LaunchAttributes, LaunchBounds};
use crate::sidecar::{self, DebugInfo, Options};
use crate::signature::{Argument, Carrier};

/// The `version` of every file in this module.
pub const VERSION: u32 = 1;

/// Comes between a name and its number where several kernel instances or symbols have one Rust
/// path: the second is `a::f #2`.
pub const ORDINAL: &str = " #";

/// One Rust kernel, or one instance of a generic one.
///
/// Nothing here depends on a crate hash, a line number or a closure's number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kernel {
    /// The symbol in the image.
    pub entry: String,
    /// The Rust name, such as `app::kernels::map<f32, app::main::{closure}>`.
    pub name: String,
    /// Its arguments, in order.
    pub arguments: Vec<Argument>,
    /// What it or its build target declares. Images for archs that do not meet this leave it out on
    /// purpose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs_cc: Option<Claim>,
    /// Its `#[launch_bounds]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch_bounds: Option<LaunchBounds>,
    /// The most dimensions, 1 to 3, that a launch may have and keep its thread indices unique.
    pub launch_dims: u32,
    /// How it is launched.
    #[serde(default, skip_serializing_if = "LaunchAttributes::is_plain")]
    pub launch: LaunchAttributes,
    /// Its `#[cliffs]`.
    #[serde(default, skip_serializing_if = "CliffLevels::is_default")]
    pub cliffs: CliffLevels,
}

impl Kernel {
    /// The entry's parameters, in order.
    pub fn carriers(&self) -> impl Iterator<Item = Carrier> {
        self.arguments.iter().flat_map(Argument::carriers)
    }

    /// What to report of a loss in this kernel; `None` if it allows that.
    pub fn cliff(&self, loss: Loss, place: Option<Place>) -> Option<Cliff> {
        let (kernel, is_denied) = (self.name.clone(), self.cliffs.deny.contains(loss.name()));
        (!self.cliffs.allow.contains(loss.name())).then_some(Cliff {
            kernel,
            loss,
            is_denied,
            place,
        })
    }
}

/// A loop that is much slower than it looks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cliff {
    /// The kernel's Rust name.
    pub kernel: String,
    /// Why it is slow.
    pub loss: Loss,
    /// Whether it fails the build.
    pub is_denied: bool,
    /// The user's loop. Only a traced shard tells that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

impl Cliff {
    /// What to do, and on a second line how the kernel sets its level.
    pub fn help(&self) -> String {
        let (remedy, name) = (self.loss.remedy(), self.loss.name());
        match self.is_denied {
            true => {
                format!("{remedy}\nit is an error because the kernel has #[cliffs(deny({name}))]")
            }
            false => {
                format!("{remedy}\nto accept it, put #[cliffs(allow({name}))] after its #[kernel]")
            }
        }
    }
}

/// The kernels of one shard, from `extract`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShardKernels {
    /// [`VERSION`].
    pub version: u32,
    /// Whether the shard keeps its source locations.
    pub line_info: bool,
    /// Whether it is for a debug build, and keeps its variables too.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub debug: bool,
    /// The SHA-256 of the libLLVM that wrote the shard, in hex. It is kept here so that each run of
    /// `lower` need not hash the library again.
    #[serde(default)]
    pub llvm_digest: String,
    /// Sorted by entry.
    pub kernels: Vec<Kernel>,
    /// Where each kernel is defined, by its name, if the shard is traced. Such a shard has the user's
    /// own lines, and serves only for messages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub places: Option<BTreeMap<String, Place>>,
}

/// A position in the user's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// As rustc names it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in characters; 0 for a whole line.
    pub column: u32,
}

/// What went wrong in one run of `lower` or of the finalizer, for a later step to explain. Those two
/// know nothing of the user's lines, so that moving a line does not run them again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Complaints {
    /// [`VERSION`].
    pub version: u32,
    /// Why the stage failed, if it did. Its outputs then only let the build get as far as that step.
    pub error: Option<String>,
    /// What the assembler warned of.
    pub warnings: Vec<String>,
    /// The image's cliffs. It is that later step which fails for a denied one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cliffs: Vec<Cliff>,
}

impl Complaints {
    /// Those of a stage that refused its input.
    pub fn failed(error: String) -> Self {
        Self { version: VERSION, error: Some(error), warnings: Vec::new(), cliffs: Vec::new() }
    }

    /// Those of a stage that did its job.
    pub fn warned(warnings: Vec<String>) -> Self {
        Self { version: VERSION, error: None, warnings, cliffs: Vec::new() }
    }

    /// Whether there is nothing to explain.
    pub fn is_empty(&self) -> bool {
        self.error.is_none() && self.warnings.is_empty() && self.cliffs.is_empty()
    }
}

/// The device variable that recursive functions read to detect a stack overflow. It holds the
/// address of a `u32` flag in host memory, then the stack's top and the usable bytes, each a `u32`.
pub const STACK_GUARD_SYMBOL: &str = "cukiln_stack_guard";

/// The device variable through which a thread reports why it traps. It holds the address of the
/// report in host memory, which the loader sets, and then eight bytes that start as zero.
pub const PANIC_MAILBOX_SYMBOL: &str = "cukiln_panic_mailbox";

/// The same, for the ring in host memory that takes what kernels print.
pub const PRINT_MAILBOX_SYMBOL: &str = "cukiln_print_mailbox";

/// The functions that one kernel may have on its call stack, by their symbols in the PTX.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calls {
    /// Every function that the kernel can reach, and the kernel itself.
    pub functions: BTreeSet<String>,
    /// The recursive ones, which may be on the stack more than once.
    pub recursive: BTreeSet<String>,
}

/// What the loader needs to know of an image's Rust code, and cannot ask the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loading {
    /// The device variables that the image defines, for `cuModuleGetGlobal`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub variables: BTreeSet<String>,
    /// The stack to give each entry that recurses or calls through a pointer, in bytes. The
    /// assembler cannot size those.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stacks: BTreeMap<String, u64>,
    /// The bytes that a recursive function's overflow check must leave free, for the frames that may
    /// be pushed before the next check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack_reserve: Option<u64>,
    /// The call sets of those entries, from `lower`. The finalizer adds the assembler's frame sizes,
    /// and replaces this with the two fields above.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub calls: BTreeMap<String, Calls>,
    /// The functions that are only ever called directly from Rust kernels. They take stack only in
    /// the entries whose `calls` list them. The finalizer drops this field too.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub private_functions: BTreeSet<String>,
}

impl Loading {
    /// Whether every field is empty.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What `lower` made of one shard for one arch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lowered {
    /// [`VERSION`].
    pub version: u32,
    /// The virtual arch of the PTX.
    pub arch: Arch,
    /// Whether products and sums may fuse.
    pub fma: bool,
    /// Whether the PTX has line tables.
    pub line_info: bool,
    /// Whether it has all of DWARF, and is to be assembled for a debugger.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub debug: bool,
    /// The kernels that the PTX must define. They come from the front end, not from the PTX.
    pub kernels: Vec<Kernel>,
    /// The kernels left out because `arch` does not meet their `needs_cc`.
    pub omitted: Vec<Kernel>,
    /// The globals and call sets that the finalizer and the loader need.
    #[serde(default, skip_serializing_if = "Loading::is_empty")]
    pub loading: Loading,
    /// The cliffs that show before assembly. The finalizer reports them with its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cliffs: Vec<Cliff>,
    /// The functions besides the entries in which a spill matters, by their symbols in the PTX.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hot_callees: BTreeSet<String>,
    /// The BLAKE3 digest of the shard, in hex.
    pub shard_digest: String,
    /// The SHA-256 of each tool, in hex, by name: `libLLVM` and `libdevice`.
    pub tools: BTreeMap<String, String>,
}

impl Lowered {
    /// What its PTX must be finalized with.
    pub fn options(&self) -> Options {
        let options = sidecar::options(self.fma, self.line_info);
        if self.debug { options.with_debug_policy(DebugInfo::Full) } else { options }
    }
}

/// A device or constant global that a crate's kernels use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Global {
    /// The symbol in the image.
    pub symbol: String,
    /// The static's path.
    pub name: String,
    /// Whether kernels may write it. Each image has its own copy, so two crates must not share one.
    pub writable: bool,
}

/// Ties the ids in the host program to symbols in the images.
///
/// Ids change with the crate hash and with closure numbers, and so with edits to host code. They go
/// from `extract` straight to the anchor stage, so that such an edit reruns no stage in between.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instances {
    /// [`VERSION`].
    pub version: u32,
    /// Each kernel instance's entry.
    pub kernels: BTreeMap<InstanceId, String>,
    /// Each global.
    pub globals: BTreeMap<InstanceId, Global>,
}
