//! Learns how the loaded LLVM numbers its value kinds and opcodes, which differs between versions.
//!
//! [`Kind`] and [`Opcode`] keep LLVM 22's numbers. What the samples here lack becomes [`OTHER`].

use std::sync::OnceLock;

use super::api::llvm;
use super::{Context, Kind, Module, Opcode, Value};

const OTHER: i32 = -1;

/// One constant of each kind.
const CONSTANTS: [(Kind, &str); 13] = [
    (Kind::FUNCTION, "ptr @samples"),
    (Kind::ALIAS, "ptr @alias"),
    (Kind::VARIABLE, "ptr @variable"),
    (Kind::EXPRESSION, "ptr getelementptr (i8, ptr @variable, i64 1)"),
    (Kind::ARRAY, "[1 x ptr] [ptr @variable]"),
    (Kind::STRUCT, "{ptr} {ptr @variable}"),
    (Kind::VECTOR, "<2 x ptr> <ptr @variable, ptr null>"),
    (Kind::UNDEFINED, "i32 undef"),
    (Kind::DATA_ARRAY, r#"[2 x i8] c"ab""#),
    (Kind::INTEGER, "i32 1"),
    (Kind(19), "float 1.0"),
    (Kind::NULL, "ptr null"),
    (Kind::POISON, "i32 poison"),
];

/// One instruction for each opcode that device code can hold, in one function.
const INSTRUCTIONS: [(i32, &str); 54] = [
    (45, r#"call void asm "", ""()"#),
    (8, "add i32 %i, %i"),
    (9, "fadd float %x, %x"),
    (10, "sub i32 %i, %i"),
    (11, "fsub float %x, %x"),
    (12, "mul i32 %i, %i"),
    (13, "fmul float %x, %x"),
    (14, "udiv i32 %i, %i"),
    (15, "sdiv i32 %i, %i"),
    (16, "fdiv float %x, %x"),
    (17, "urem i32 %i, %i"),
    (18, "srem i32 %i, %i"),
    (19, "frem float %x, %x"),
    (20, "shl i32 %i, %i"),
    (21, "lshr i32 %i, %i"),
    (22, "ashr i32 %i, %i"),
    (23, "and i32 %i, %i"),
    (24, "or i32 %i, %i"),
    (25, "xor i32 %i, %i"),
    (26, "alloca i32"),
    (27, "load i32, ptr %p"),
    (28, "store i32 %i, ptr %p"),
    (29, "getelementptr i8, ptr %p, i32 %i"),
    (30, "trunc i32 %i to i8"),
    (31, "zext i32 %i to i64"),
    (32, "sext i32 %i to i64"),
    (33, "fptoui float %x to i32"),
    (34, "fptosi float %x to i32"),
    (35, "uitofp i32 %i to float"),
    (36, "sitofp i32 %i to float"),
    (37, "fptrunc float %x to half"),
    (38, "fpext float %x to double"),
    (39, "ptrtoint ptr %p to i64"),
    (40, "inttoptr i32 %i to ptr"),
    (41, "bitcast i32 %i to float"),
    (42, "icmp eq i32 %i, %i"),
    (43, "fcmp oeq float %x, %x"),
    (46, "select i1 %c, i32 %i, i32 %i"),
    (50, "extractelement <2 x i32> undef, i32 %i"),
    (51, "insertelement <2 x i32> undef, i32 %i, i32 %i"),
    (52, "shufflevector <2 x i32> undef, <2 x i32> undef, <2 x i32> undef"),
    (53, "extractvalue {i32} undef, 0"),
    (54, "insertvalue {i32} undef, i32 %i, 0"),
    (55, "fence seq_cst"),
    (56, "cmpxchg ptr %p, i32 %i, i32 %i monotonic monotonic"),
    (57, "atomicrmw add ptr %p, i32 %i monotonic"),
    (60, "addrspacecast ptr %p to ptr addrspace(1)"),
    (66, "fneg float %x"),
    (68, "freeze i32 %i"),
    // LLVM 23 has an opcode for each of these two.
    (2, "br label %test\ntest:"),
    (2, "br i1 %c, label %choose, label %never\nchoose:"),
    (3, "switch i32 %i, label %end []\nnever:"),
    (7, "unreachable\nend:"),
    (44, "phi i32 [%i, %choose]"),
];

/// Our number for each of the library's.
struct Table([i32; 256]);

impl Table {
    /// Fails if the library gives one number to two things that we tell apart.
    fn learn(pairs: impl Iterator<Item = (i32, i32)>) -> Option<Self> {
        let mut table = [OTHER; 256];
        for (theirs, ours) in pairs {
            let slot = table.get_mut(usize::try_from(theirs).ok()?)?;
            if ![OTHER, ours].contains(&std::mem::replace(slot, ours)) {
                return None;
            }
        }
        Some(Self(table))
    }

    fn translate(table: &OnceLock<Self>, theirs: i32) -> i32 {
        let Self(table) = table.get().expect("an `Llvm` was loaded");
        table.get(theirs as usize).copied().unwrap_or(OTHER)
    }
}

static KINDS: OnceLock<Table> = OnceLock::new();
static OPCODES: OnceLock<Table> = OnceLock::new();

pub(super) fn kind(theirs: i32) -> Kind {
    Kind(Table::translate(&KINDS, theirs))
}

pub(super) fn opcode(theirs: i32) -> Opcode {
    Opcode(Table::translate(&OPCODES, theirs))
}

/// Reads the samples, or says what is amiss.
pub(super) fn learn(context: &Context) -> Result<(), String> {
    let constants = CONSTANTS.map(|(_, text)| text).join(", ");
    let instructions = INSTRUCTIONS.map(|(_, text)| text).join("\n");
    let text = format!(
        "@variable = global i32 0
         @alias = alias i32, ptr @variable
         define void @samples(i32 %i, float %x, ptr %p, i1 %c) {{
         {instructions}
         call void %p({constants})
         ret void
         }}"
    );
    let module = Module::parse(context, "a sample of IR", text.as_bytes());
    let module = module.map_err(|error| error.to_string())?;
    let function = module.function("samples").expect("the text defines it");
    let instructions: Vec<_> = function.instructions().collect();
    let (first, call) = (instructions[0], instructions[instructions.len() - 2]);

    let others = [
        (function.parameters().next().expect("it has four"), Kind::ARGUMENT),
        (Value(llvm!(LLVMGetCalledValue(first.0))), Kind::ASSEMBLY),
    ];
    let kinds = (call.operands().zip(CONSTANTS.map(|(kind, _)| kind)).chain(others))
        .chain(instructions.iter().map(|instruction| (*instruction, Kind::INSTRUCTION)))
        .map(|(value, kind)| (llvm!(LLVMGetValueKind(value.0)), kind.0));
    let kinds = Table::learn(kinds).ok_or("its value kinds cannot be told apart")?;

    let ours = INSTRUCTIONS.map(|(opcode, _)| opcode).into_iter();
    let theirs = instructions.iter().map(|it| llvm!(LLVMGetInstructionOpcode(it.0)));
    let opcodes = Table::learn(theirs.zip(ours.chain([Opcode::CALL.0, Opcode::RETURN.0])))
        .ok_or("its opcodes cannot be told apart")?;
    KINDS.get_or_init(|| kinds);
    OPCODES.get_or_init(|| opcodes);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_of_their_numbers_may_mean_one_thing_but_not_the_reverse() {
        let Table(table) = Table::learn([(70, 2), (71, 2), (8, 8)].into_iter()).unwrap();
        assert_eq!([table[70], table[71], table[8], table[2]], [2, 2, 8, OTHER]);
        assert!(Table::learn([(24, 24), (24, 25)].into_iter()).is_none());
        assert!(Table::learn([(-1, 24)].into_iter()).is_none());
    }
}
