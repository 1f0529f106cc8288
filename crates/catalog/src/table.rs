//! The catalog as the table in the docs.

use std::fmt::Write;

use crate::{CATALOG, LOWEST_CC, LOWEST_PTX};

/// One row for each intrinsic that users can name.
pub fn markdown_table() -> String {
    let mut table = "| Function | PTX | Lowest arch | Lowest PTX |\n|---|---|---|---|\n".to_owned();
    for intrinsic in CATALOG.iter() {
        let Some(name) = &intrinsic.public_name else { continue };
        let arch = match intrinsic.min_cc {
            LOWEST_CC => "any".to_owned(),
            cc => format!("sm_{cc}"),
        };
        let ptx = match intrinsic.min_ptx {
            LOWEST_PTX => "any".to_owned(),
            ptx => format!("{}.{}", ptx / 10, ptx % 10),
        };
        writeln!(table, "| `{name}` | `{}` | {arch} | {ptx} |", intrinsic.instruction)
            .expect("writing to a String cannot fail");
    }
    table
}
