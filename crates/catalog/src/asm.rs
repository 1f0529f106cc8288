//! Writes the lowering of one inline PTX statement whose operands come from pointers.

use std::fmt::Write;

use crate::effects::Effects;

/// Each method adds operands, and returns what stands for them in the template.
#[derive(Default)]
pub(crate) struct Asm {
    setup: String,
    /// The type of each result, and the address at which it is stored.
    outputs: Vec<(&'static str, String)>,
    /// The constraint and the typed value of each input.
    inputs: Vec<(String, String)>,
    /// The same for the inputs that are also outputs. They come last, and so have no number.
    tied: Vec<(String, String)>,
    temporaries: usize,
}

fn constraint(ty: &str) -> &'static str {
    match ty {
        "i16" => "h",
        "i32" => "r",
        "float" => "f",
        "double" => "d",
        _ => "l",
    }
}

fn braced(operands: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", operands.collect::<Vec<_>>().join(","))
}

impl Asm {
    /// Adds an instruction ahead of the statement, and returns its name.
    pub(crate) fn compute(&mut self, instruction: &str) -> String {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        writeln!(self.setup, "{name} = {instruction}").expect("a String takes any text");
        name
    }

    fn element(&mut self, ty: &str, array: &str, index: usize) -> String {
        self.compute(&format!("getelementptr inbounds {ty}, ptr {array}, i64 {index}"))
    }

    pub(crate) fn value(&mut self, ty: &str, value: &str) -> String {
        self.inputs.push((constraint(ty).to_owned(), format!("{ty} {value}")));
        format!("${}", self.outputs.len() + self.inputs.len() - 1)
    }

    /// Computes the 32-bit address of a pointer into shared memory. It is not yet an operand.
    pub(crate) fn offset(&mut self, pointer: &str) -> String {
        let cast = self.compute(&format!("addrspacecast ptr {pointer} to ptr addrspace(3)"));
        self.compute(&format!("ptrtoint ptr addrspace(3) {cast} to i32"))
    }

    pub(crate) fn shared(&mut self, pointer: &str) -> String {
        let offset = self.offset(pointer);
        self.value("i32", &offset)
    }

    pub(crate) fn global(&mut self, pointer: &str) -> String {
        let cast = self.compute(&format!("addrspacecast ptr {pointer} to ptr addrspace(1)"));
        self.value("ptr addrspace(1)", &cast)
    }

    /// A vector of the array's elements at these indices.
    pub(crate) fn vector(
        &mut self,
        ty: &str,
        array: &str,
        indices: impl Iterator<Item = usize>,
    ) -> String {
        braced(indices.map(|index| {
            let address = self.element(ty, array, index);
            let loaded = self.compute(&format!("load {ty}, ptr {address}"));
            self.value(ty, &loaded)
        }))
    }

    /// A vector that is read from the array, and stored back. It must be the first operand.
    pub(crate) fn updated(&mut self, ty: &'static str, array: &str, count: usize) -> String {
        assert!(self.outputs.is_empty() && self.inputs.is_empty());
        braced((0..count).map(|index| {
            let address = self.element(ty, array, index);
            let loaded = self.compute(&format!("load {ty}, ptr {address}"));
            self.tied.push((index.to_string(), format!("{ty} {loaded}")));
            self.outputs.push((ty, address));
            format!("${index}")
        }))
    }

    /// The whole body of a function that returns nothing.
    pub(crate) fn finish(self, effects: Effects, template: &str) -> String {
        let Self { mut setup, outputs, inputs, tied, .. } = self;
        let (inputs, arguments): (Vec<_>, Vec<_>) = inputs.into_iter().chain(tied).unzip();
        let written = outputs.iter().map(|(ty, _)| format!("={}", constraint(ty)));
        let constraints = written.chain(inputs).collect::<Vec<_>>().join(",");
        let call = effects.inline_ptx(template, &constraints, &arguments.join(", "));
        match &outputs[..] {
            [] => setup += &format!("call void {call}\n"),
            [(ty, address)] => {
                setup += &format!("%r = call {ty} {call}\nstore {ty} %r, ptr {address}\n")
            }
            _ => {
                let all = braced(outputs.iter().map(|(ty, _)| (*ty).to_owned()));
                setup += &format!("%r = call {all} {call}\n");
                for (index, (ty, address)) in outputs.iter().enumerate() {
                    setup += &format!(
                        "%r{index} = extractvalue {all} %r, {index}\nstore {ty} %r{index}, ptr {address}\n"
                    );
                }
            }
        }
        setup + "ret void"
    }
}
