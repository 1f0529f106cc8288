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

impl Indirect {
    /// The one that a line of `function` declares. A result is passed by address too, but must stay there.
    pub(super) fn of(
        function: Function<'_>,
        has_result: bool,
        line: &str,
        nodes: &Nodes<'_>,
    ) -> Option<Self> {
        let record = line.trim_start().strip_prefix("#dbg_declare")?;
        let [address, variable, "!DIExpression()", _] = fields(record)[..] else { return None };
        // A shard's values have no names, and the arguments have the first numbers.
        let argument = address.strip_prefix("ptr %")?.parse().ok()?;
        let ty = nodes.field(variable, "type")?;
        let align = nodes.field(ty, "align")?.parse::<u32>().ok()? / 8;
        let is_argument =
            (usize::from(has_result)..function.parameters().count()).contains(&argument);
        is_argument.then_some(Self {
            function: function.name(),
            argument,
            bytes: nodes.bytes_of(ty)?,
            align,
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
