//! The markers, and how each kernel reached them before inlining. `refusal` says why there are markers.

use std::collections::{BTreeMap, HashMap};

use cukiln_formats::stage::Place;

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
    /// What it refers to, each with the user's line that does so.
    edges: Vec<(usize, Option<Place>)>,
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
    pub(super) fn record(&mut self, module: &Module<'_>) {
        let globals = module.globals();
        let numbers: HashMap<_, _> = globals.iter().copied().zip(0..).collect();
        let node = |global: &Global<'_>| {
            let held = global.as_variable().into_iter().flat_map(held_by);
            let mut edges: Vec<_> = held.map(|it| (numbers[&it], None)).collect();
            for instruction in global.as_function().into_iter().flat_map(|it| it.instructions()) {
                let used = used_by(instruction).into_iter();
                edges.extend(used.map(|it| (numbers[&it], instruction.place())));
            }
            let package =
                global.as_function().and_then(|it| it.string_attribute(PACKAGE_ATTRIBUTE));
            Node { name: global.name(), package, edges }
        };
        self.nodes = globals.iter().map(node).collect();
    }

    pub(super) fn markers(&self) -> impl Iterator<Item = (String, &Cause)> {
        self.all.iter().enumerate().map(|(number, it)| (marker_name(number), &it.cause))
    }

    pub(super) fn of_marker(&self, name: &str) -> Option<&Suspect> {
        self.all.get(name.strip_prefix(MARKER_PREFIX)?.parse::<usize>().ok()?)
    }

    /// Erases the markers of a static that is no longer used.
    pub(super) fn acquit(&self, module: &Module<'_>, target: &str) {
        for (number, _) in
            (0..).zip(&self.all).filter(|(_, it)| it.target.as_deref() == Some(target))
        {
            module.calls_of(&marker_name(number)).into_iter().for_each(|call| call.erase());
        }
    }

    fn reach(&self, root: usize) -> Reach<usize> {
        Reach::search([root], |node| self.nodes[node].edges.iter().map(|(target, _)| *target))
    }

    /// A way from an entry to a marker. The shortest may go through a call that was optimised away, so
    /// it takes one through `place`, at which the optimised kernel reaches the marker.
    pub(super) fn route(&self, entry: &str, marker: &str, place: Option<Place>) -> Route {
        let [entry, marker] = [entry, marker]
            .map(|name| self.nodes.iter().position(|it| it.name == name).expect("it was recorded"));
        let reach = self.reach(entry);
        let through_place = reach.order.iter().find_map(|&node| {
            let edges =
                self.nodes[node].edges.iter().filter(|(_, at)| place.is_some() && *at == place);
            let rest =
                edges.map(|(target, _)| self.reach(*target)).find(|it| it.contains(marker))?;
            Some([reach.path_to(node), rest.path_to(marker)].concat())
        });
        let place = place.filter(|_| through_place.is_some());
        let path = through_place.unwrap_or_else(|| reach.path_to(marker));
        let place_of = |step: &[usize]| {
            self.nodes[step[0]].edges.iter().find(|(target, _)| *target == step[1])?.1.clone()
        };
        let named = path[1..]
            .iter()
            .map(|node| &self.nodes[*node])
            .filter(|node| !node.name.starts_with("cukiln.") && path_of(&node.name) != "constant");
        let name = |node: &Node| path_of(&node.name).to_owned();
        Route {
            functions: named.clone().map(name).collect(),
            packages: named.filter_map(|it| Some((name(it), it.package.clone()?))).collect(),
            place: place.or_else(|| path.windows(2).rev().find_map(place_of)),
        }
    }
}
