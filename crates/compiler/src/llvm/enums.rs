//! LLVM's enums, under the names that text IR gives their members.

use std::ffi::c_uint;

use super::api;

/// What a value is. `numbering` learns how the loaded LLVM numbers these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Argument,
    Instruction,
    InlineAsm,
    Function,
    Alias,
    Variable,
    ConstantExpr,
    Array,
    Struct,
    Vector,
    /// An array of plain numbers, whose elements are not operands.
    DataArray,
    Int,
    Float,
    Null,
    Undef,
    Poison,
    Other,
}

/// What an instruction does. `numbering` learns how the loaded LLVM numbers these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Opcode {
    Add,
    AddrSpaceCast,
    Alloca,
    And,
    AShr,
    AtomicRmw,
    BitCast,
    Br,
    Call,
    CmpXchg,
    ExtractElement,
    ExtractValue,
    FAdd,
    FCmp,
    FDiv,
    Fence,
    FMul,
    FNeg,
    FpExt,
    FpToSi,
    FpToUi,
    FpTrunc,
    Freeze,
    FRem,
    FSub,
    GetElementPtr,
    ICmp,
    InsertElement,
    InsertValue,
    IntToPtr,
    Load,
    LShr,
    Mul,
    Or,
    Phi,
    PtrToInt,
    Ret,
    SDiv,
    Select,
    SExt,
    Shl,
    ShuffleVector,
    SiToFp,
    SRem,
    Store,
    Sub,
    Switch,
    Trunc,
    UDiv,
    UiToFp,
    Unreachable,
    URem,
    Xor,
    ZExt,
    /// One that device code does not hold, such as `invoke`.
    Other,
}

impl Opcode {
    /// Whether it only computes an integer and cannot fault, so that it may run speculatively.
    pub(crate) fn is_integer_arithmetic(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor)
            || matches!(self, Trunc | ZExt | SExt | ICmp | Select)
    }

    /// Whether it computes with floats, and so need not keep a NaN's sign or payload.
    pub(crate) fn is_float_arithmetic(self) -> bool {
        use Opcode::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FRem | FpToUi | FpToSi | FpTrunc | FpExt | FCmp)
    }
}

/// Defines an enum whose numbers are the same in every LLVM.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($member:ident = $number:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub(crate) enum $name {
            $($member = api::$number,)*
        }

        impl $name {
            pub(super) const ALL: &[Self] = &[$(Self::$member),*];

            /// `None` for a member that is not listed here.
            pub(super) fn from_raw(raw: c_uint) -> Option<Self> {
                Self::ALL.iter().copied().find(|member| *member as c_uint == raw)
            }
        }
    };
}

numbered! {
    /// What an `icmp` tests.
    Predicate {
        Eq = LLVMIntEQ,
        Ne = LLVMIntNE,
        Ugt = LLVMIntUGT,
        Uge = LLVMIntUGE,
        Ult = LLVMIntULT,
        Ule = LLVMIntULE,
        Sgt = LLVMIntSGT,
        Sge = LLVMIntSGE,
        Slt = LLVMIntSLT,
        Sle = LLVMIntSLE,
    }
}

impl Predicate {
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    fn exchanged(self, pairs: &[[Self; 2]]) -> Self {
        let pair = pairs.iter().find(|pair| pair.contains(&self));
        pair.map_or(self, |&[a, b]| if self == a { b } else { a })
    }

    /// The one that holds just where this does not.
    pub(crate) fn negated(self) -> Self {
        use Predicate::*;
        self.exchanged(&[[Eq, Ne], [Ult, Uge], [Ugt, Ule], [Slt, Sge], [Sgt, Sle]])
    }

    /// The same test with its operands in the other order.
    pub(crate) fn swapped(self) -> Self {
        use Predicate::*;
        self.exchanged(&[[Ult, Ugt], [Ule, Uge], [Slt, Sgt], [Sle, Sge]])
    }

    /// The same test of operands that are not negative.
    pub(crate) fn unsigned(self) -> Self {
        use Predicate::*;
        let twin = self.exchanged(&[[Slt, Ult], [Sle, Ule], [Sgt, Ugt], [Sge, Uge]]);
        if self.is_signed() { twin } else { self }
    }
}

numbered! {
    /// The ordering of an atomic operation. `Monotonic` is Rust's `Relaxed`.
    Ordering {
        Monotonic = LLVMAtomicOrderingMonotonic,
        Acquire = LLVMAtomicOrderingAcquire,
        Release = LLVMAtomicOrderingRelease,
        AcqRel = LLVMAtomicOrderingAcquireRelease,
        SeqCst = LLVMAtomicOrderingSequentiallyConsistent,
    }
}

numbered! {
    Linkage {
        External = LLVMExternalLinkage,
        LinkOnceOdr = LLVMLinkOnceODRLinkage,
        Appending = LLVMAppendingLinkage,
        Internal = LLVMInternalLinkage,
        Private = LLVMPrivateLinkage,
    }
}
