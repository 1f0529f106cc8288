//! Reads the constants that rustc emits: packed structs of bytes and pointers.

use crate::llvm::{Constant, Global, Kind, Variable};

/// A constant's bytes, with zero for what is undefined or an address.
#[derive(Default)]
pub(crate) struct Flattened<'m> {
    pub(crate) bytes: Vec<u8>,
    /// Each function or variable whose address it holds, by offset.
    addresses: Vec<(usize, Global<'m>)>,
}

impl<'m> Flattened<'m> {
    /// A variable's initializer; empty if it is only declared.
    pub(crate) fn of(variable: Variable<'m>) -> Self {
        let mut flattened = Self::default();
        variable.initializer().inspect(|value| flattened.append(*value));
        flattened
    }

    fn append(&mut self, value: Constant<'m>) {
        let start = self.bytes.len();
        self.addresses.extend(value.as_global().map(|address| (start, address)));
        match value.kind() {
            Kind::Struct | Kind::Array => value.parts().for_each(|field| self.append(field)),
            // A `TypeId` is two integers cast to pointers.
            Kind::ConstantExpr => {
                let integer = value.parts().next().and_then(|operand| operand.as_integer());
                self.bytes.extend(integer.unwrap_or(0).to_le_bytes());
            }
            _ => self.bytes.extend(value.as_bytes().unwrap_or_default()),
        }
        self.bytes.resize(start + value.module().size_of(value.ty()) as usize, 0);
    }

    pub(crate) fn address_at(&self, offset: usize) -> Option<Global<'m>> {
        self.addresses.iter().find(|(at, _)| *at == offset).map(|(_, address)| *address)
    }
}

/// Whether a variable's initializer could hold a descriptor. One that is all zeros or `undef` cannot,
/// and may be far too large to flatten.
pub(crate) fn has_data(variable: Variable<'_>) -> bool {
    variable
        .initializer()
        .is_some_and(|value| value.kind() == Kind::Struct || value.as_bytes().is_some())
}
