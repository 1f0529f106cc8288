//! Turns each branch to a trap into a predicated trap. After a far branch the assembler stops
//! treating the warp as converged, and moves its uniform values through ordinary registers.
//!
//! This is a rewrite of text because IR has no predicated `trap`, and NVPTX does no if-conversion.

use std::collections::HashSet;

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let lines: Vec<_> = code.ptx.lines().collect();
    // Line info puts its directives and labels between a block's label and its first instruction.
    let is_code =
        |line: &&str| !line.trim_start().starts_with(".loc\t") && !line.starts_with("$L__tmp");
    let code_lines: Vec<_> = lines.iter().copied().filter(is_code).collect();
    let trap_labels =
        code_lines.windows(2).filter(|pair| pair[1].trim_start().starts_with("trap;"));
    let trap_labels: HashSet<_> =
        trap_labels.filter_map(|pair| pair[0].strip_suffix(':')).collect();
    let rewrite = |line: &&str| {
        let branch = line.strip_suffix(';').and_then(|line| line.rsplit_once(" \t"));
        let guard = branch
            .filter(|(_, label)| trap_labels.contains(label))
            .and_then(|(start, _)| start.strip_suffix("bra"));
        guard.map_or_else(|| format!("{line}\n"), |guard| format!("{guard}trap;\n"))
    };
    code.ptx = lines.iter().map(rewrite).collect();
    Ok(())
}
