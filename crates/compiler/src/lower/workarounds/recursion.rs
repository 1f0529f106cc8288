//! A recursive function is assembled as if a warp's threads never diverged in it, unless its address
//! is taken.

use super::Rewriter;
use crate::graph::Graph;
use crate::llvm::Linkage;
use crate::symbol::address_space;

pub(super) fn take_addresses(rewriter: &mut Rewriter<'_>) {
    let (module, graph) = (rewriter.module, Graph::of(rewriter.module));
    let recursive = module.functions().into_iter().filter(|it| graph.is_in_cycle(*it));
    for (index, function) in recursive.enumerate() {
        let name = format!("cukiln_recursive_{index}");
        let address = module.add_variable(&name, function, address_space::GLOBAL);
        address.set_linkage(Linkage::EXTERNAL);
    }
}
