//! Replaces the statics that stand for GPU memory with variables in that memory.

use std::collections::{BTreeMap, HashMap};

use cukiln_formats::descriptor::{InstanceId, MemoryDescriptor, MemoryHeader, Space};
use cukiln_formats::entry_name::entry_name;
use cukiln_formats::stage::Global;

use crate::constant::{Flattened, has_data};
use crate::llvm::{self, Linkage, Module, Variable};
use crate::symbol::{self, MISPLACED_MEMORY, UniqueNames, address_space};

/// Enough for a 16-byte load, and for what rustc assumes of the static that the storage replaces.
const MIN_ALIGN: u32 = 16;

/// Returns the globals that the host may set.
pub(super) fn place(module: &mut Module<'_>, is_debug: bool) -> BTreeMap<InstanceId, Global> {
    let mut globals = BTreeMap::new();
    module.replace_globals(|module| add_storage(module, &mut globals, is_debug));
    globals
}

/// Pairs each such static with a new variable, and notes in `globals` those that the host may set.
fn add_storage<'m>(
    module: &'m Module<'m>,
    globals: &mut BTreeMap<InstanceId, Global>,
    is_debug: bool,
) -> Vec<(llvm::Global<'m>, llvm::Global<'m>)> {
    let (mut pairs, mut names) = (Vec::new(), UniqueNames::default());
    let mut shared_by_id = HashMap::new();
    for variable in module.variables().into_iter().filter(|variable| has_data(*variable)) {
        let bytes = Flattened::of(variable).bytes;
        let header_at = |offset: usize| Some((offset, MemoryDescriptor::parse(&bytes[offset..])?));
        let Some((offset, header)) = (0..bytes.len()).step_by(8).find_map(header_at) else {
            continue;
        };
        let path = symbol::stable_path(&variable.name());
        let end = header.value_offset() + header.size as usize;
        let is_only_header = offset == 0 && bytes.len() == size_of::<MemoryHeader>();
        let is_one_value = offset == 0 && bytes.len() == end.next_multiple_of(8);
        let storage = match (header.space, header.id) {
            (Space::Shared, Some(id)) if is_only_header => *shared_by_id
                .entry(id)
                .or_insert_with(|| shared(module, "cukiln::shared_array", header)),
            (Space::Shared, None) if is_only_header && !variable.is_constant() => {
                shared(module, &path, header)
            }
            (Space::Global | Space::Constant, Some(id)) if is_one_value => {
                let (symbol, writable) =
                    (entry_name(&names.take(&path)), header.space == Space::Global);
                let space = if writable { address_space::GLOBAL } else { address_space::CONSTANT };
                let storage = module.add_variable(
                    &symbol,
                    module.bytes(&bytes[header.value_offset()..end]),
                    space,
                );
                storage.set_externally_initialized();
                globals.insert(id, Global { symbol, name: path, writable });
                storage
            }
            _ => {
                variable.drop_initializer();
                variable.rename(&format!("{MISPLACED_MEMORY}{}", symbol::LOCAL_SUFFIX));
                continue;
            }
        };
        storage.set_alignment(header.align.max(MIN_ALIGN));
        storage.set_linkage(Linkage::LinkOnceOdr);
        if is_debug {
            storage.take_debug_info(variable);
        }
        pairs.push((variable.global(), storage.global()));
    }
    pairs
}

fn shared<'m>(module: &'m Module<'m>, path: &str, header: MemoryDescriptor) -> Variable<'m> {
    let name = format!("{path}{}", symbol::LOCAL_SUFFIX);
    module.add_variable(
        &name,
        module.undef(module.context().bytes_type(header.size.into())),
        address_space::SHARED,
    )
}
