//! The markers, and how each kernel reached them before inlining. `refusal` says why there are markers.

use std::collections::{BTreeMap, HashMap, HashSet};

use cukiln_formats::stage::Place;

use super::fast_paths;
use super::refusal::Cause;
use crate::analysis::references::{Reach, held_by, used_by};
use crate::llvm::{Global, Module};
use crate::symbol::{PACKAGE_ATTRIBUTE, path_of};

const MARKER_PREFIX: &str = "cukiln.refused.";

/// What one marker stands for.
pub(super) struct Suspect {
    pub(super) cause: Cause,
    /// The symbol that it refers to, if that has a name.
    pub(super) target: Option<String>,
}

/// A function or variable as it was.
struct Node {
    name: String,
    package: Option<String>,
    is_declaration: bool,
    edges: Vec<Edge>,
}

/// One reference.
struct Edge {
    target: usize,
    /// The user's line that has it.
    place: Option<Place>,
    /// Whether a probe of the CPU may decide if it is used.
    is_optional: bool,
}

#[derive(Default)]
pub(super) struct Suspects {
    /// By the numbers of their markers.
    pub(super) all: Vec<Suspect>,
    /// The entries of the kernels that have `#[heap]`.
    pub(super) with_heap: Vec<String>,
    nodes: Vec<Node>,
}

/// The way from a kernel to a marker.
pub(super) struct Route {
    /// The Rust functions on it.
    pub(super) functions: Vec<String>,
    /// The package of each of those that is a dependency's.
    pub(super) packages: BTreeMap<String, String>,
    /// The last of the user's lines on it.
    pub(super) place: Option<Place>,
}

pub(super) fn marker_name(number: usize) -> String {
    format!("{MARKER_PREFIX}{number}")
}

impl Suspects {
    /// Notes what refers to what, once the markers are in the module.
    pub(super) fn record<'m>(&mut self, module: &'m Module<'m>) {
        let globals = module.globals();
        let numbers: HashMap<_, _> = globals.iter().copied().zip(0..).collect();
        let node = |global: &Global<'m>| {
            let held = global.as_variable().into_iter().flat_map(held_by);
            let edge =
                |target, place, is_optional| Edge { target: numbers[&target], place, is_optional };
            let mut edges: Vec<_> = held.map(|it| edge(it, None, false)).collect();
            let optional =
                global.as_function().map(fast_paths::optional_blocks).unwrap_or_default();
            for instruction in global.as_function().into_iter().flat_map(|it| it.instructions()) {
                let (used, is_optional) =
                    (used_by(instruction), optional.contains(&instruction.block()));
                edges.extend(used.into_iter().map(|it| edge(it, instruction.place(), is_optional)));
            }
            let package =
                global.as_function().and_then(|it| it.string_attribute(PACKAGE_ATTRIBUTE));
            Node { name: global.name(), package, is_declaration: global.is_declaration(), edges }
        };
        self.nodes = globals.iter().map(node).collect();
    }

    pub(super) fn markers(&self) -> impl Iterator<Item = (String, &Cause)> {
        self.all.iter().enumerate().map(|(number, it)| (marker_name(number), &it.cause))
    }

    pub(super) fn of_marker(&self, name: &str) -> Option<&Suspect> {
        self.all.get(name.strip_prefix(MARKER_PREFIX)?.parse::<usize>().ok()?)
    }

    /// Erases the markers of each mutable static that `is_gone` accepts the name of.
    pub(super) fn acquit(&self, module: &Module<'_>, is_gone: impl Fn(&str) -> bool) {
        for (number, Suspect { cause, target }) in self.all.iter().enumerate() {
            if matches!(cause, Cause::MutableStatic(_)) && target.as_deref().is_some_and(&is_gone) {
                module.calls_of(&marker_name(number)).into_iter().for_each(|call| call.erase());
            }
        }
    }

    /// The same for the statics that nothing uses any more, as where an address was passed and ignored.
    /// That goes only for declarations: LLVM may remove a definition by folding its accesses.
    pub(super) fn acquit_unused(&self, module: &Module<'_>) {
        let declared = self.nodes.iter().filter(|node| node.is_declaration);
        let mut gone: HashSet<_> = declared.map(|node| &*node.name).collect();
        if !gone.is_empty() {
            module.variables().into_iter().for_each(|it| _ = gone.remove(&*it.name()));
            self.acquit(module, |name| gone.contains(name));
        }
    }

    fn reach(&self, root: usize) -> Reach<usize> {
        Reach::search([root], |node| self.nodes[node].edges.iter().map(|edge| edge.target))
    }

    fn number_of(&self, name: &str) -> usize {
        self.nodes.iter().position(|node| node.name == name).expect("it was recorded")
    }

    /// Whether the marker is x86 code that the entry reaches only on [fast paths](fast_paths).
    pub(super) fn is_on_fast_path(&self, entry: &str, marker: &str) -> bool {
        let certain = |node: usize| {
            self.nodes[node].edges.iter().filter(|it| !it.is_optional).map(|it| it.target)
        };
        self.of_marker(marker).is_some_and(|suspect| fast_paths::is_x86(&suspect.cause))
            && !Reach::search([self.number_of(entry)], certain).contains(self.number_of(marker))
    }

    /// A way from an entry to a marker. The shortest may go through a call that was optimised away, so
    /// it takes one through `place`, at which the optimised kernel reaches the marker.
    pub(super) fn route(&self, entry: &str, marker: &str, place: Option<Place>) -> Route {
        let [entry, marker] = [entry, marker].map(|name| self.number_of(name));
        let reach = self.reach(entry);
        let through_place = reach.order.iter().find_map(|&node| {
            let edges =
                self.nodes[node].edges.iter().filter(|edge| place.is_some() && edge.place == place);
            let rest = edges.map(|edge| self.reach(edge.target)).find(|it| it.contains(marker))?;
            Some([reach.path_to(node), rest.path_to(marker)].concat())
        });
        let place = place.filter(|_| through_place.is_some());
        let path = through_place.unwrap_or_else(|| reach.path_to(marker));
        let place_of = |step: &[usize]| {
            self.nodes[step[0]].edges.iter().find(|edge| edge.target == step[1])?.place.clone()
        };
        let named = path[1..]
            .iter()
            .map(|node| &self.nodes[*node])
            .filter(|node| !node.name.starts_with("cukiln.") && path_of(&node.name) != "constant")
            .filter(|node| !node.name.contains("::__cukiln_ptx"));
        let name = |node: &Node| path_of(&node.name).to_owned();
        Route {
            functions: named.clone().map(name).collect(),
            packages: named.filter_map(|it| Some((name(it), it.package.clone()?))).collect(),
            place: place.or_else(|| path.windows(2).rev().find_map(place_of)),
        }
    }
}
