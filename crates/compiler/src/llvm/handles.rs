//! A type for each kind of LLVM object. Four rules keep safe code from undefined behaviour:
//!
//! - **Kind.** A handle is made only from an object of its class, and has only that class's methods.
//!   It derefs to its base class: a `Call` is an `Instruction`, which is a `Value`.
//! - **Lifetime.** A type borrows its context, and a value its module. Whatever may free a value
//!   (LLVM's passes, a link, replacing a global) takes `&mut Module`, so no handle lives through it.
//! - **Erasing.** An erased instruction is only detached, and is freed at the next `&mut Module`.
//! - **Arguments.** An index out of range, a handle from another module, or an erased instruction
//!   as a position panics before LLVM sees it.
//!
//! The types do not show that the IR is valid, such as that a definition dominates its uses. That is
//! the job of `Module::verify`.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::PathBuf;

use super::api::{
    LLVMBasicBlockRef, LLVMContextRef, LLVMModuleRef, LLVMTargetMachineRef, LLVMTypeRef,
    LLVMValueRef,
};

/// Proof that LLVM is loaded. A process loads one LLVM, once.
pub struct Llvm {
    pub(super) path: PathBuf,
}

/// Owns types and constants, and collects the errors that LLVM reports.
pub(crate) struct Context {
    pub(super) raw: LLVMContextRef,
    pub(super) errors: Box<RefCell<Vec<String>>>,
    /// After a fatal error LLVM's data may be half changed, so it is leaked and not freed.
    pub(super) is_broken: Cell<bool>,
}

/// A back end, set up for one processor.
pub(crate) struct Machine {
    pub(super) raw: LLVMTargetMachineRef,
    pub(super) triple: &'static CStr,
}

pub(crate) struct Module<'c> {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: &'c Context,
    /// Whether its bodies are still unread, so that it is good only as the source of a link.
    pub(super) is_lazy: bool,
    /// Instructions that are in no block any more, and to which a handle may still point.
    pub(super) erased: RefCell<Vec<LLVMValueRef>>,
}

/// Defines a pointer with the owner that keeps it alive.
///
/// It hashes by address, so nothing that reaches an output may depend on the order of a map of them.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident<$life:lifetime>($raw:ty, $owner:ident: $owner_type:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name<$life> {
            pub(super) raw: $raw,
            pub(super) $owner: &$life $owner_type,
        }

        impl<$life> $name<$life> {
            pub(super) fn new(raw: $raw, $owner: &$life $owner_type) -> Self {
                assert!(!raw.is_null(), concat!("a ", stringify!($name), " is missing or erased"));
                Self { raw, $owner }
            }

            /// The pointer, for an operation on something that `owner` owns too.
            pub(super) fn raw_in(self, owner: &$owner_type) -> $raw {
                let is_same = self.$owner.raw == owner.raw;
                assert!(is_same, concat!("a ", stringify!($name), " is from another ", stringify!($owner)));
                self.raw
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw == other.raw
            }
        }

        impl Eq for $name<'_> {}

        impl Hash for $name<'_> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.raw.hash(state);
            }
        }
    };
}

handle!(Type<'c>(LLVMTypeRef, context: Context));
handle!(Block<'m>(LLVMBasicBlockRef, module: Module<'m>));
handle!(
    /// Anything that can be an operand. Its `as_` methods tell what it is.
    Value<'m>(LLVMValueRef, module: Module<'m>)
);

macro_rules! subclasses {
    ($($(#[$doc:meta])* $name:ident: $base:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub(crate) struct $name<'a>(pub(super) $base<'a>);

        impl<'a> Deref for $name<'a> {
            type Target = $base<'a>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

subclasses! {
    FunctionType: Type;

    /// A function's parameter, as its body sees it.
    Argument: Value;

    Constant: Value;
    /// A function, a variable or an alias.
    Global: Constant;
    Function: Global;
    Variable: Global;

    Instruction: Value;
    /// A `load`, `store`, `atomicrmw` or `cmpxchg`.
    Access: Instruction;
    /// A `br` with a condition.
    Branch: Instruction;
    Call: Instruction;
    Phi: Instruction;
}
