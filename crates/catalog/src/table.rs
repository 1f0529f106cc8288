//! The catalog as the table in the docs.

use crate::effects::{Convergence, Effects, Memory, Uniformity};
use crate::floor::Floor;
use crate::intrinsic::Intrinsic;
use crate::lookup::CATALOG;

/// One row for each intrinsic that users can name.
pub fn markdown_table() -> String {
    let head = "| Function | PTX | Arch | Lowest PTX | Properties |\n|---|---|---|---|---|\n";
    [head.to_owned()].into_iter().chain(CATALOG.iter().filter_map(row)).collect()
}

fn row(intrinsic: &Intrinsic) -> Option<String> {
    let Intrinsic { public_name, instruction, floor, .. } = intrinsic;
    let lowest = Floor::lowest();
    let arch = if floor.features == lowest.features { "any".to_owned() } else { floor.to_string() };
    let ptx = match floor.ptx {
        ptx if ptx == lowest.ptx => "any".to_owned(),
        ptx => format!("{}.{}", ptx / 10, ptx % 10),
    };
    let (name, properties) = (public_name.as_ref()?, properties(intrinsic));
    Some(format!("| `{name}` | `{instruction}` | {arch} | {ptx} | {properties} |\n"))
}

fn properties(intrinsic: &Intrinsic) -> String {
    let Effects { convergence, uniformity, memory } = intrinsic.effects;
    let range =
        intrinsic.range.as_ref().map(|range| format!("{} to {}", range.start, range.end - 1));
    let properties = [
        match convergence {
            Convergence::Independent => None,
            Convergence::Convergent => Some("convergent"),
            Convergence::Barrier => Some("barrier"),
        },
        (uniformity == Uniformity::Divergent).then_some("divergent"),
        match memory {
            Memory::Untouched => None,
            Memory::Reads => Some("reads"),
            Memory::Writes => Some("writes"),
        },
        range.as_deref(),
    ];
    properties.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
