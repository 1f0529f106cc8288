//! Functions, with their parameters and attributes.

use std::ptr::null_mut;

use super::api::{LLVMAttributeFunctionIndex, LLVMAttributeRef, LLVMCCallConv, llvm};
use super::c_data::{copy_text, linked_list, present};
use super::enums::Opcode;
use super::handles::{
    Argument, Block, Call, Constant, Context, Function, FunctionType, Global, Instruction, Value,
};

/// LLVM's number for a built-in attribute, such as `noinline`.
pub(super) fn attribute_kind(name: &str) -> Option<u32> {
    let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
    (kind != 0).then_some(kind)
}

pub(super) fn known_attribute(name: &str) -> u32 {
    attribute_kind(name).unwrap_or_else(|| panic!("LLVM has no attribute `{name}`"))
}

/// The attributes that take no argument, of those that cukiln sets. LLVM cannot be asked which do.
const FLAGS: [&str; 8] = [
    "alwaysinline",
    "convergent",
    "minsize",
    "noinline",
    "noreturn",
    "nounwind",
    "optnone",
    "optsize",
];

pub(super) fn flag_attribute(context: &Context, name: &str) -> LLVMAttributeRef {
    assert!(FLAGS.contains(&name), "`{name}` is not in the list of attributes with no argument");
    llvm!(LLVMCreateEnumAttribute(context.raw, known_attribute(name), 0))
}

impl<'m> Function<'m> {
    pub(crate) fn function_type(self) -> FunctionType<'m> {
        FunctionType(self.value_type())
    }

    /// Whether LLVM itself defines it, as it does `llvm.memcpy`.
    pub(crate) fn is_llvm_intrinsic(self) -> bool {
        self.name().starts_with("llvm.")
    }

    pub(crate) fn parameters(self) -> impl Iterator<Item = Argument<'m>> {
        (0..llvm!(LLVMCountParams(self.raw)))
            .map(move |index| Argument(self.sibling(llvm!(LLVMGetParam(self.raw, index)))))
    }

    pub(crate) fn blocks(self) -> impl Iterator<Item = Block<'m>> {
        let next = |block| llvm!(LLVMGetNextBasicBlock(block));
        let blocks = linked_list(llvm!(LLVMGetFirstBasicBlock(self.raw)), next);
        blocks.map(move |raw| Block::new(raw, self.module))
    }

    pub(crate) fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().flat_map(Block::instructions)
    }

    /// Where to insert code that runs first. The `alloca`s ahead of it must stay in the entry block
    /// when that code is inlined, or they would no longer be static.
    pub(crate) fn first_after_allocas(self) -> Instruction<'m> {
        let first = self.instructions().find(|it| it.opcode() != Opcode::Alloca);
        first.expect("a body has a terminator")
    }

    /// The calls in its body.
    pub(crate) fn calls(self) -> impl Iterator<Item = Call<'m>> {
        self.instructions().filter_map(|instruction| instruction.as_call())
    }

    /// The direct calls of it.
    pub(crate) fn call_sites(self) -> Vec<Call<'m>> {
        let calls = self.all_users().filter_map(Value::as_call);
        calls.filter(|call| call.called_function() == Some(self)).collect()
    }

    /// Whether anything but a direct call uses it.
    pub(crate) fn is_address_taken(self) -> bool {
        let only_calls = |call: Call<'m>| {
            call.called_function() == Some(self) && call.arguments().all(|it| it != self.value())
        };
        !self.all_users().all(|user| user.as_call().is_some_and(only_calls))
    }

    pub(crate) fn has_attribute(self, name: &str) -> bool {
        let kind = known_attribute(name);
        !llvm!(LLVMGetEnumAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, kind)).is_null()
    }

    pub(crate) fn add_attribute(self, name: &str) {
        let attribute = flag_attribute(self.module.context, name);
        llvm!(LLVMAddAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, attribute));
    }

    pub(crate) fn string_attribute(self, name: &str) -> Option<String> {
        let (index, start, len) = (LLVMAttributeFunctionIndex, name.as_ptr().cast(), name.len());
        let attribute =
            present(llvm!(LLVMGetStringAttributeAtIndex(self.raw, index, start, len as u32)))?;
        Some(copy_text(|len| llvm!(LLVMGetStringAttributeValue(attribute, len))))
    }

    pub(crate) fn set_string_attribute(self, name: &str, text: &str) {
        let [(name, name_len), (text, len)] =
            [name, text].map(|it| (it.as_ptr().cast(), it.len() as u32));
        let context = self.module.context.raw;
        let attribute = llvm!(LLVMCreateStringAttribute(context, name, name_len, text, len));
        llvm!(LLVMAddAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, attribute));
    }

    /// Removes a built-in or a string attribute.
    pub(crate) fn remove_attribute(self, name: &str) {
        let (index, start, len) = (LLVMAttributeFunctionIndex, name.as_ptr().cast(), name.len());
        match attribute_kind(name) {
            Some(kind) => llvm!(LLVMRemoveEnumAttributeAtIndex(self.raw, index, kind)),
            None => llvm!(LLVMRemoveStringAttributeAtIndex(self.raw, index, start, len as u32)),
        }
    }

    pub(crate) fn drop_personality(self) {
        llvm!(LLVMSetPersonalityFn(self.raw, null_mut()));
    }

    pub(crate) fn use_c_convention(self) {
        llvm!(LLVMSetFunctionCallConv(self.raw, LLVMCCallConv));
    }
}

impl<'m> Argument<'m> {
    pub(crate) fn function(self) -> Function<'m> {
        Function(Global(Constant(self.sibling(llvm!(LLVMGetParamParent(self.raw))))))
    }

    /// The attributes of the result have the index 0.
    fn attribute_index(self) -> u32 {
        self.function().parameters().zip(1..).find(|(it, _)| *it == self).expect("it is one").1
    }

    pub(crate) fn is_byval(self) -> bool {
        let (function, index) = (self.function().raw, self.attribute_index());
        !llvm!(LLVMGetEnumAttributeAtIndex(function, index, known_attribute("byval"))).is_null()
    }

    pub(crate) fn remove_attribute(self, name: &str) {
        let (function, index) = (self.function().raw, self.attribute_index());
        llvm!(LLVMRemoveEnumAttributeAtIndex(function, index, known_attribute(name)));
    }

    /// The instructions that use it, each once for each use.
    pub(crate) fn users(self) -> Vec<Instruction<'m>> {
        self.local_users()
    }

    pub(crate) fn redirect_uses(self, new: Value<'m>) {
        self.replace_all_uses_with(new);
    }
}
