//! Moves the arguments that come by address into their function's frame.

use super::metadata::{Nodes, fields};
use crate::llvm::{Builder, Function, Module, SourcePlace};

/// A variable that is an argument passed by address, as a large one is.
pub(super) struct Indirect {
    function: String,
    argument: usize,
    bytes: u64,
    align: u32,
}

/// The number of the argument that a debug record's address is. A shard's values have no names, and the
/// arguments have the first numbers.
pub(super) fn number_of(address: &str, function: Function<'_>) -> Option<usize> {
    let number = address.strip_prefix("ptr %")?.parse().ok();
    number.filter(|it| *it < function.parameters().count())
}

impl Indirect {
    /// The one that a line of `function` declares.
    pub(super) fn of(function: Function<'_>, line: &str, nodes: &Nodes<'_>) -> Option<Self> {
        let record = line.trim_start().strip_prefix("#dbg_declare")?;
        let [address, variable, "!DIExpression()", _] = fields(record)[..] else { return None };
        // A closure's first capture has its argument's address too, but is only a part of it.
        let ty = nodes.field(variable, "arg").and(nodes.field(variable, "type"))?;
        Some(Self {
            function: function.name(),
            argument: number_of(address, function)?,
            bytes: nodes.bytes_of(ty)?,
            align: nodes.field(ty, "align")?.parse::<u32>().ok()? / 8,
        })
    }

    /// NVPTX can describe a variable only in its function's own frame. The callee owns such an argument,
    /// so it may work on a copy.
    pub(super) fn move_to_frame(&self, module: &Module<'_>) {
        let function = module.function(&self.function).expect("the text had it");
        let argument = function.parameters().nth(self.argument).expect("it was counted");
        let first = function.instructions().next().expect("it has a body");
        let copy =
            Builder::before(first).alloca(module.context().bytes_type(self.bytes), self.align);
        argument.redirect_uses(copy.value());
        Builder::after(copy).memcpy(copy.value(), argument.value(), self.bytes, self.align);
        // A breakpoint on the function stops after the code of its heading.
        let heading = SourcePlace::of(function).map_or(0, |place| place.line);
        copy.next().expect("that is the copying").set_line(heading);
    }
}
