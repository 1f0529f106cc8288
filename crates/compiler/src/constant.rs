//! Reads the constants that rustc emits: packed structs of bytes and pointers.

use crate::graph::collect_globals;
use crate::llvm::{Kind, Module, Value};

/// A constant's bytes, with zero for what is undefined or an address.
#[derive(Default)]
pub(crate) struct Flattened {
    pub(crate) bytes: Vec<u8>,
    /// Each function or variable whose address it holds, by offset.
    addresses: Vec<(usize, Value)>,
}

impl Flattened {
    /// A variable's first value; empty if it is only declared.
    pub(crate) fn of(module: &Module<'_>, variable: Value) -> Self {
        let mut flattened = Self::default();
        variable.initializer().inspect(|value| flattened.append(module, *value));
        flattened
    }

    fn append(&mut self, module: &Module<'_>, value: Value) {
        let start = self.bytes.len();
        match value.kind() {
            Kind::STRUCT | Kind::ARRAY => {
                value.operands().for_each(|field| self.append(module, field))
            }
            Kind::FUNCTION | Kind::VARIABLE => self.addresses.push((start, value)),
            // A `TypeId` is two integers cast to pointers.
            Kind::EXPRESSION => {
                self.bytes.extend(value.operand(0).as_integer().unwrap_or(0).to_le_bytes())
            }
            _ => self.bytes.extend(value.as_bytes().unwrap_or_default()),
        }
        self.bytes.resize(start + module.size_of(value.ty()) as usize, 0);
    }

    pub(crate) fn address_at(&self, offset: usize) -> Option<Value> {
        self.addresses.iter().find(|(at, _)| *at == offset).map(|(_, address)| *address)
    }
}

/// Whether a variable's first value starts with bytes that are not all zero. Those that do not are
/// no descriptor, and may be too large to flatten for nothing.
pub(crate) fn has_data(variable: Value) -> bool {
    variable
        .initializer()
        .is_some_and(|value| value.kind() == Kind::STRUCT || value.as_bytes().is_some())
}

/// The PTX version that a module's variables need. One that holds an address, and is not all whole
/// words, is written byte by byte.
pub(crate) fn ptx_version(module: &Module<'_>) -> u32 {
    const ADDRESSES_AS_BYTES: u32 = 71;
    let needs_bytes = |value: Value| {
        let (mut offset, mut address_offsets) = (0, Vec::new());
        for field in value.operands() {
            let mut addresses = Vec::new();
            collect_globals(field, &mut addresses);
            address_offsets.extend(addresses.first().map(|_| offset));
            offset += module.size_of(field.ty());
        }
        address_offsets.iter().any(|at| at % 8 != 0 || offset % 8 != 0)
    };
    let values = module.variables().into_iter().filter_map(Value::initializer);
    let mut structs = values.filter(|value| value.kind() == Kind::STRUCT);
    if structs.any(needs_bytes) { ADDRESSES_AS_BYTES } else { 0 }
}

/// The bytes of the literal that a call passes as its arguments `index` and `index + 1`.
pub(crate) fn slice_argument(call: Value, index: u32) -> Option<Vec<u8>> {
    let (address, len) = (call.operand(index), call.operand(index + 1).as_integer()?);
    let bytes = (address.kind() == Kind::VARIABLE).then(|| address.initializer())??.as_bytes()?;
    Some(bytes.get(..len as usize)?.to_vec())
}
