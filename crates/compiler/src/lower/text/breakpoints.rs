//! Spells `trap` as `brkpt` and `exit` in a kernel that raises its registers with `setmaxnreg`.
//!
//! Both become the same machine instruction. But where many registers are live at a `trap`, the
//! assembler keeps to those that the kernel starts with, and spills. So one bounds check would undo
//! `setmaxnreg`. This is a rewrite of text because it follows `traps`.

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let respell = |line: &str| match line.trim().strip_suffix("trap;").map(str::trim_end) {
        Some(guard) if guard.starts_with('@') && !guard.contains(' ') => {
            format!("\t{guard} brkpt; {guard} exit;\n")
        }
        _ => line.replace("trap; exit;", "brkpt; exit;"),
    };
    let rewrite = |function: &str| match function.contains("setmaxnreg.inc") {
        true => function.split_inclusive('\n').map(respell).collect(),
        false => function.to_owned(),
    };
    code.ptx = code.ptx.split_inclusive("\n}\n").map(rewrite).collect();
    Ok(())
}
