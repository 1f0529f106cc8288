//! A safe wrapper over LLVM's C API. All of the crate's `unsafe` is in here.
//!
//! `handles` defines the types, and says what makes them sound. The other files give them methods.

mod api;
mod assumptions;
mod blocks;
mod builder;
mod c_data;
mod call;
mod constant;
mod context;
mod debug_info;
mod enums;
mod function;
mod global;
mod handles;
mod inline_frames;
mod instruction;
mod load;
mod machine;
mod memory;
mod metadata;
mod module;
mod numbering;
#[cfg(test)]
mod tests;
mod text;
mod transform;
mod types;
mod value;

pub(crate) use self::builder::Builder;
pub(crate) use self::call::{Assembly, Callee};
pub(crate) use self::context::panic_message;
pub(crate) use self::debug_info::{DebugType, DebugTypeKind, SourcePlace};
pub(crate) use self::enums::{Kind, Linkage, Opcode, Ordering, Predicate};
pub use self::handles::Llvm;
pub(crate) use self::handles::{
    Access, Argument, Block, Branch, Call, Constant, Context, Function, FunctionType, Global,
    Instruction, Machine, Module, Phi, Type, Value, Variable,
};
pub(crate) use self::inline_frames::Frame;
pub(crate) use self::memory::Scope;
pub(crate) use self::text::{escaped, quoted};
