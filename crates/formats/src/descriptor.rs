//! The constants that a program holds for each kernel instance, shared array and device global.
//!
//! Codegen reads them from bitcode, and `cukiln verify` from linked binaries. Each starts with a tag
//! and holds its data inline, so neither reader has to follow a relocation to decode one.

use std::any::TypeId;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::arch::stored_as_text;
use crate::claim::Claim;
use crate::cliff::CliffLevels;
use crate::signature::{Argument, ArgumentKind, Scalar, ValueType};

const KERNEL_TAG: [u8; 16] = *b"\x7fcukiln.kernel.1";
const MEMORY_TAG: [u8; 16] = *b"\x7fcukiln.memory.1";

/// The `TypeId` that tells one kernel instance or device global from every other in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct InstanceId(pub u128);

impl From<TypeId> for InstanceId {
    fn from(id: TypeId) -> Self {
        // SAFETY: the sizes are checked at compile time, and at run time a `TypeId` is 128 bits of
        // hash with no padding.
        Self(unsafe { std::mem::transmute::<TypeId, u128>(id) })
    }
}

impl fmt::Display for InstanceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for InstanceId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(text, 16).map(Self)
    }
}

stored_as_text!(InstanceId);

/// Runs one thread of a kernel. Its argument is `cuLaunchKernel`'s `kernelParams`: an array with a
/// pointer to each [carrier](crate::signature::Carrier).
pub type EntryFn = unsafe extern "C-unwind" fn(*const *const u8);

/// What a kernel's attributes declare. Zero means not declared.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Declared {
    /// `#[needs_cc]`, for [`Claim::from_word`].
    pub needs_cc: u32,
    /// The first number of `#[launch_bounds]`.
    pub max_threads: u32,
    /// The second number of `#[launch_bounds]`.
    pub min_blocks: u32,
    /// Bit 0 says that the kernel has type or const parameters. The others are for
    /// [`LaunchAttributes::from_flags`].
    pub flags: u32,
}

/// How a kernel's attributes say that it is launched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaunchAttributes {
    /// The blocks of a cluster along x, y and z, from `#[cluster_launch]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<[u32; 3]>,
    /// `#[cooperative_launch]`: all its blocks run at once.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cooperative: bool,
    /// `#[dependent_launch]`: it may start before the kernel ahead of it has ended.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dependent: bool,
}

impl LaunchAttributes {
    /// Bit 1 is `cooperative` and bit 2 `dependent`. The three higher bytes are the cluster, or zero.
    #[inline]
    pub fn from_flags(flags: u32) -> Self {
        let [low, x, y, z] = flags.to_le_bytes().map(u32::from);
        let cluster = (x != 0).then_some([x, y, z]);
        Self { cluster, cooperative: low & 2 != 0, dependent: low & 4 != 0 }
    }

    /// Whether the kernel has none of these attributes.
    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// A kernel with no `#[cluster_launch]` has clusters of one block.
    #[inline]
    pub fn cluster_dim(&self) -> [u32; 3] {
        self.cluster.unwrap_or([1; 3])
    }
}

/// The part of a kernel descriptor that has one size for every kernel.
#[repr(C)]
pub struct KernelHeader {
    tag: [u8; 16],
    /// Tells instances apart.
    pub id: TypeId,
    /// The function that reads the arguments and calls the kernel.
    pub entry: EntryFn,
    /// Never called: its debug info gives codegen the type of each argument.
    pub type_probe: *const (),
    /// The kernel's attributes.
    pub declared: Declared,
    argument_count: u32,
    text_len: u32,
}

/// Where codegen finds [`KernelHeader::entry`].
pub const ENTRY_OFFSET: usize = std::mem::offset_of!(KernelHeader, entry);
/// Where codegen finds [`KernelHeader::type_probe`].
pub const TYPE_PROBE_OFFSET: usize = std::mem::offset_of!(KernelHeader, type_probe);

/// A kernel descriptor as the program holds it.
///
/// `module` and `rest` together are one text: the kernel's path, each argument's name, and each
/// level in its `#[cliffs]`, a line each. It is split because the macro knows all of it except
/// `module_path!()`.
#[repr(C)]
pub struct RawKernel<const ARGUMENTS: usize, const MODULE: usize, const REST: usize> {
    /// The fixed-size part, which is all that the launcher reads.
    pub header: KernelHeader,
    arguments: [[u32; 4]; ARGUMENTS],
    module: [u8; MODULE],
    rest: [u8; REST],
}

// SAFETY: the only pointer is to a function, and nothing is mutable.
unsafe impl Sync for KernelHeader {}

impl<const ARGUMENTS: usize, const MODULE: usize, const REST: usize>
    RawKernel<ARGUMENTS, MODULE, REST>
{
    /// The type of `_instance` gives the id. `declared` has the fields of [`Declared`], in order.
    pub const fn new<Instance: Copy + 'static>(
        _instance: Instance,
        entry: EntryFn,
        type_probe: *const (),
        declared: [u32; 4],
        arguments: [(ArgumentKind, ValueType); ARGUMENTS],
        module: [u8; MODULE],
        rest: &[u8; REST],
    ) -> Self {
        let mut records = [[0; 4]; ARGUMENTS];
        let mut index = 0;
        while index < ARGUMENTS {
            let (kind, ty) = arguments[index];
            let scalar = if let Some(scalar) = ty.scalar { scalar as u32 } else { 0 };
            records[index] = [kind as u32, scalar, ty.size, ty.align];
            index += 1;
        }
        let [needs_cc, max_threads, min_blocks, flags] = declared;
        let header = KernelHeader {
            tag: KERNEL_TAG,
            id: TypeId::of::<Instance>(),
            entry,
            type_probe,
            declared: Declared { needs_cc, max_threads, min_blocks, flags },
            argument_count: ARGUMENTS as u32,
            text_len: (MODULE + REST) as u32,
        };
        Self { header, arguments: records, module, rest: *rest }
    }
}

/// What `#[launch_bounds]` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchBounds {
    /// The most threads that a block may have.
    pub max_threads: u32,
    /// How many blocks should fit on one multiprocessor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_blocks: Option<u32>,
}

/// A kernel descriptor, read from bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelDescriptor {
    /// Tells instances apart.
    pub id: InstanceId,
    /// The kernel's path, with no generic arguments.
    pub path: String,
    /// Whether the kernel has type or const parameters.
    pub generic: bool,
    /// Its arguments, in order.
    pub arguments: Vec<Argument>,
    /// Its `#[needs_cc]`.
    pub needs_cc: Option<Claim>,
    /// Its `#[launch_bounds]`.
    pub launch_bounds: Option<LaunchBounds>,
    /// How it is launched.
    pub launch: LaunchAttributes,
    /// Its `#[cliffs]`.
    pub cliffs: CliffLevels,
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn words<const N: usize>(&mut self) -> Option<[u32; N]> {
        let mut words = [0; N];
        for word in &mut words {
            *word = u32::from_le_bytes(self.take()?);
        }
        Some(words)
    }

    fn id_after(&mut self, tag: [u8; 16]) -> Option<InstanceId> {
        (self.take()? == tag).then_some(InstanceId(u128::from_le_bytes(self.take()?)))
    }
}

impl KernelDescriptor {
    /// Reads the descriptor that `bytes` starts with, if it starts with one.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes);
        let id = cursor.id_after(KERNEL_TAG)?;
        let _functions: [u8; 16] = cursor.take()?;
        let [needs_cc, max_threads, min_blocks, flags, count, text_len] = cursor.words()?;
        let mut records = Cursor(cursor.0.split_off(..count as usize * 16)?);
        let mut lines = str::from_utf8(cursor.0.get(..text_len as usize)?).ok()?.split('\n');
        let path = lines.next().filter(|path| !path.is_empty())?.replace("r#", "");
        let arguments = (0..count).map(|_| {
            let [kind, scalar, size, align] = records.words()?;
            let ty = ValueType { scalar: Scalar::from_number(scalar), size, align };
            Some(Argument::new(lines.next()?.to_owned(), ArgumentKind::from_number(kind)?, ty))
        });
        Some(Self {
            id,
            path,
            generic: flags & 1 != 0,
            launch: LaunchAttributes::from_flags(flags),
            arguments: arguments.collect::<Option<_>>()?,
            cliffs: CliffLevels::from_lines(lines),
            needs_cc: (needs_cc != 0).then_some(Claim::from_word(needs_cc)),
            launch_bounds: (max_threads != 0).then_some(LaunchBounds {
                max_threads,
                min_blocks: (min_blocks != 0).then_some(min_blocks),
            }),
        })
    }

    /// Every descriptor in a data section that is aligned to 8 bytes.
    pub fn scan(section: &[u8]) -> impl Iterator<Item = Self> {
        (0..section.len()).step_by(8).filter_map(|offset| Self::parse(&section[offset..]))
    }
}

/// Where on the GPU a [`MemoryHeader`] places its storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Space {
    /// `__shared__` memory, of which each block has a copy.
    Shared = 1,
    /// `__device__` memory, which kernels and the host read and write.
    Global,
    /// `__constant__` memory, which kernels read and the host writes.
    Constant,
}

/// The start of a Rust static that codegen replaces with a variable in GPU memory.
///
/// For global and constant memory, the initial value follows at the next multiple of `align`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MemoryHeader {
    tag: [u8; 16],
    /// Identifies a use of `shared_array!`, which has no static, or a global that the host can set.
    pub id: TypeId,
    /// Where the storage lies.
    pub space: Space,
    /// The storage's size in bytes.
    pub size: u32,
    /// The storage's alignment in bytes.
    pub align: u32,
    /// 1 where `id` identifies the storage, 0 where the static's address does.
    pub identified: u32,
}

impl MemoryHeader {
    /// A header that its static's address identifies.
    pub const fn new(space: Space, size: usize, align: usize) -> Self {
        assert!(size <= u32::MAX as usize, "GPU statics are limited to 4 GiB");
        let (size, align) = (size as u32, align as u32);
        Self { tag: MEMORY_TAG, id: TypeId::of::<()>(), space, size, align, identified: 0 }
    }

    /// The same header, identified by `id`.
    pub const fn identified_by(self, id: TypeId) -> Self {
        Self { id, identified: 1, ..self }
    }
}

/// A [`MemoryHeader`], read from bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryDescriptor {
    /// `None` where the static's address identifies the storage.
    pub id: Option<InstanceId>,
    /// Where the storage lies.
    pub space: Space,
    /// The storage's size in bytes.
    pub size: u32,
    /// The storage's alignment in bytes.
    pub align: u32,
}

impl MemoryDescriptor {
    /// Reads the header that `bytes` starts with, if it starts with one.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut cursor = Cursor(bytes);
        let id = cursor.id_after(MEMORY_TAG)?;
        let [space, size, align, identified] = cursor.words()?;
        let spaces = [Space::Shared, Space::Global, Space::Constant];
        let space = spaces.into_iter().find(|known| *known as u32 == space)?;
        let id = (identified != 0).then_some(id);
        align.is_power_of_two().then_some(Self { id, space, size, align })
    }

    /// The offset of the initial value within the static.
    pub fn value_offset(&self) -> usize {
        size_of::<MemoryHeader>().next_multiple_of(self.align as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    extern "C-unwind" fn entry(_: *const *const u8) {}

    const FLOAT: ValueType = ValueType { scalar: Some(Scalar::F32), size: 4, align: 4 };
    // The text fills the struct, so that it has no padding to read.
    static SAMPLE: RawKernel<1, 1, 31> = RawKernel::new(
        0u8,
        entry,
        std::ptr::null(),
        [80, 256, 0, 0x0301_0204],
        [(ArgumentKind::Slice, FLOAT)],
        *b"a",
        b"::r#match\ninput\ndeny loop_spill",
    );

    fn sample_bytes() -> &'static [u8] {
        // SAFETY: the static has no padding and never changes.
        unsafe { std::slice::from_raw_parts((&raw const SAMPLE).cast(), size_of_val(&SAMPLE)) }
    }

    #[test]
    fn a_descriptor_reads_back() {
        let expected = KernelDescriptor {
            id: TypeId::of::<u8>().into(),
            path: "a::match".to_owned(),
            generic: false,
            arguments: vec![Argument::new("input".to_owned(), ArgumentKind::Slice, FLOAT)],
            needs_cc: "8.0".parse().ok(),
            launch: LaunchAttributes {
                cluster: Some([2, 1, 3]),
                cooperative: false,
                dependent: true,
            },
            launch_bounds: Some(LaunchBounds { max_threads: 256, min_blocks: None }),
            cliffs: CliffLevels { deny: ["loop_spill".to_owned()].into(), ..Default::default() },
        };
        let section = [&[0; 24], sample_bytes()].concat();
        assert_eq!(KernelDescriptor::scan(&section).collect::<Vec<_>>(), [expected]);
    }

    #[test]
    fn a_truncated_or_oversized_descriptor_is_not_read() {
        let bytes = sample_bytes();
        assert!((0..bytes.len()).all(|len| KernelDescriptor::parse(&bytes[..len]).is_none()));
        let mut huge = bytes.to_vec();
        huge[64..68].fill(0xff);
        assert_eq!(KernelDescriptor::parse(&huge), None);
    }
}
