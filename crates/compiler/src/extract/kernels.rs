//! Finds kernel instances through their descriptors, and names them.

use std::collections::BTreeMap;

use cukiln_formats::claim::Claim;
use cukiln_formats::descriptor::{ENTRY_OFFSET, InstanceId, KernelDescriptor, TYPE_PROBE_OFFSET};
use cukiln_formats::entry_name::entry_name;
use cukiln_formats::stage::{Kernel, Place};

use super::instance_name::InstanceNames;
use crate::constant::{Flattened, has_data};
use crate::error::Error;
use crate::finding::Finding;
use crate::llvm::{FunctionType, Linkage, Module, SourcePlace};
use crate::symbol::{self, UniqueNames};

/// What the macro calls the function that runs one thread.
const ENTRY_FUNCTION: &str = "__cukiln_entry";

pub(super) struct Found<'c> {
    pub(super) id: InstanceId,
    pub(super) kernel: Kernel,
    /// Where it is defined, once [`locate`] has run.
    pub(super) place: Option<Place>,
    /// rustc's symbols for the entry and the type probe, each with its type.
    body: (String, FunctionType<'c>),
    pub(super) probe: (String, FunctionType<'c>),
}

/// The instances in a crate, sorted by entry.
pub(super) fn find<'c>(
    root: &Module<'c>,
    needs_cc: Option<Claim>,
) -> Result<Vec<Found<'c>>, Error> {
    // Sorted by name and then by closure numbers, whose order survives an edit to host code.
    let mut sorted = BTreeMap::new();
    for variable in root.variables().into_iter().filter(|variable| has_data(*variable)) {
        let constant = Flattened::of(variable);
        let Some(descriptor) = KernelDescriptor::parse(&constant.bytes) else { continue };
        let functions = [ENTRY_OFFSET, TYPE_PROBE_OFFSET]
            .map(|offset| constant.address_at(offset)?.as_function());
        let [Some(body), Some(probe)] = functions else {
            return Err(Error::BadInput(format!(
                "the descriptor of `{}` has no entry",
                descriptor.path
            )));
        };
        let demangled = symbol::demangle(&body.name());
        let generics = demangled
            .split_once(ENTRY_FUNCTION)
            .map_or("", |(_, rest)| rest.trim_start_matches("::"));
        if descriptor.generic && generics.is_empty() {
            return Err(Error::BadInput(
                "the device pass needs -Csymbol-mangling-version=v0".to_owned(),
            ));
        }
        let (name, numbers) = symbol::split_numbers(&format!("{}{generics}", descriptor.path));
        let functions = [body, probe]
            .map(|function| (function.name(), function.function_type().kept_by(root.context())));
        sorted.insert((name, numbers, descriptor.id), (descriptor, functions));
    }

    let (mut names, mut found) = (UniqueNames::default(), Vec::new());
    let mut entries = InstanceNames::default();
    for ((plain_name, _, id), (descriptor, [body, probe])) in sorted {
        let name = names.take(&plain_name);
        let KernelDescriptor { path, arguments, launch_bounds, launch, cliffs, .. } = descriptor;
        let entry = if descriptor.generic {
            entries.take(&path, &plain_name[path.len()..])
        } else {
            entry_name(&path)
        };
        let needs_cc = descriptor.needs_cc.or(needs_cc);
        let kernel = Kernel {
            entry,
            name,
            arguments,
            needs_cc,
            launch_bounds,
            launch_dims: 3,
            launch,
            cliffs,
        };
        found.push(Found { id, kernel, place: None, body, probe });
    }
    found.sort_by(|a, b| a.kernel.entry.cmp(&b.kernel.entry));
    Ok(found)
}

impl Found<'_> {
    pub(super) fn finding(&self, problem: impl Into<String>, help: &str) -> Finding {
        Finding { place: self.place.clone(), ..Finding::new(&self.kernel.name, problem, help) }
    }
}

/// Notes where each kernel's own function is, which is the last that its body calls to have its name.
pub(super) fn locate(module: &Module<'_>, found: &mut [Found<'_>]) {
    for Found { body: (name, ty), kernel, place, .. } in found {
        let path = symbol::path_of(&kernel.name).split('<').next().unwrap_or_default();
        let last = path.rsplit(':').next().unwrap_or_default();
        let callees = module.declare(name, *ty).calls().filter_map(|call| call.called_function());
        let own = callees.filter(|it| {
            symbol::demangle(&it.name()).split("::<").next().is_some_and(|it| it.ends_with(last))
        });
        let source = own.last().and_then(SourcePlace::of);
        *place = source.map(|SourcePlace { file, line, .. }| Place { file, line, column: 0 });
    }
}

pub(super) fn refuse_clashes(found: &[Found<'_>]) -> Result<(), Error> {
    let help = "modules inside two functions share a path if they share a name; rename one";
    let clashes = found.windows(2).filter(|pair| pair[0].kernel.entry == pair[1].kernel.entry);
    let problem = "has the same path as another kernel";
    Error::refuse_if_any(clashes.map(|pair| pair[1].finding(problem, help)).collect())
}

/// Declares each instance's functions, so that linking the crate brings them in.
pub(super) fn declare(module: &Module<'_>, found: &[Found<'_>]) {
    for (name, ty) in found.iter().flat_map(|found| [&found.body, &found.probe]) {
        module.declare(name, *ty);
    }
}

/// Makes the bodies the roots of the module.
pub(super) fn keep(module: &Module<'_>, found: &[Found<'_>]) {
    for Found { body: (name, ty), .. } in found {
        module.declare(name, *ty).set_linkage(Linkage::External);
    }
}

pub(super) fn name_bodies(module: &Module<'_>, found: &[Found<'_>]) {
    for Found { body: (name, ty), kernel, .. } in found {
        module.declare(name, *ty).rename(&symbol::body_of(&kernel.entry));
    }
}
