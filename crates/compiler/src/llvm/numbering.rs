//! Learns how the loaded LLVM numbers its value kinds and opcodes, which differs between versions.

use std::sync::OnceLock;

use super::api::{LLVMOpcode, LLVMValueKind, llvm};
use super::enums::{Kind, Opcode};
use super::handles::{Context, Module};

/// One constant of each kind.
const CONSTANTS: [(Kind, &str); 13] = [
    (Kind::Function, "ptr @samples"),
    (Kind::Alias, "ptr @alias"),
    (Kind::Variable, "ptr @variable"),
    (Kind::ConstantExpr, "ptr getelementptr (i8, ptr @variable, i64 1)"),
    (Kind::Array, "[1 x ptr] [ptr @variable]"),
    (Kind::Struct, "{ptr} {ptr @variable}"),
    (Kind::Vector, "<2 x ptr> <ptr @variable, ptr null>"),
    (Kind::Undef, "i32 undef"),
    (Kind::DataArray, r#"[2 x i8] c"ab""#),
    (Kind::Int, "i32 1"),
    (Kind::Float, "float 1.0"),
    (Kind::Null, "ptr null"),
    (Kind::Poison, "i32 poison"),
];

/// One instruction for each opcode that device code can hold, in one function.
const INSTRUCTIONS: [(Opcode, &str); 54] = [
    (Opcode::Call, r#"call void asm "", ""()"#),
    (Opcode::Add, "add i32 %i, %i"),
    (Opcode::FAdd, "fadd float %x, %x"),
    (Opcode::Sub, "sub i32 %i, %i"),
    (Opcode::FSub, "fsub float %x, %x"),
    (Opcode::Mul, "mul i32 %i, %i"),
    (Opcode::FMul, "fmul float %x, %x"),
    (Opcode::UDiv, "udiv i32 %i, %i"),
    (Opcode::SDiv, "sdiv i32 %i, %i"),
    (Opcode::FDiv, "fdiv float %x, %x"),
    (Opcode::URem, "urem i32 %i, %i"),
    (Opcode::SRem, "srem i32 %i, %i"),
    (Opcode::FRem, "frem float %x, %x"),
    (Opcode::Shl, "shl i32 %i, %i"),
    (Opcode::LShr, "lshr i32 %i, %i"),
    (Opcode::AShr, "ashr i32 %i, %i"),
    (Opcode::And, "and i32 %i, %i"),
    (Opcode::Or, "or i32 %i, %i"),
    (Opcode::Xor, "xor i32 %i, %i"),
    (Opcode::Alloca, "alloca i32"),
    (Opcode::Load, "load i32, ptr %p"),
    (Opcode::Store, "store i32 %i, ptr %p"),
    (Opcode::GetElementPtr, "getelementptr i8, ptr %p, i32 %i"),
    (Opcode::Trunc, "trunc i32 %i to i8"),
    (Opcode::ZExt, "zext i32 %i to i64"),
    (Opcode::SExt, "sext i32 %i to i64"),
    (Opcode::FpToUi, "fptoui float %x to i32"),
    (Opcode::FpToSi, "fptosi float %x to i32"),
    (Opcode::UiToFp, "uitofp i32 %i to float"),
    (Opcode::SiToFp, "sitofp i32 %i to float"),
    (Opcode::FpTrunc, "fptrunc float %x to half"),
    (Opcode::FpExt, "fpext float %x to double"),
    (Opcode::PtrToInt, "ptrtoint ptr %p to i64"),
    (Opcode::IntToPtr, "inttoptr i32 %i to ptr"),
    (Opcode::BitCast, "bitcast i32 %i to float"),
    (Opcode::ICmp, "icmp eq i32 %i, %i"),
    (Opcode::FCmp, "fcmp oeq float %x, %x"),
    (Opcode::Select, "select i1 %c, i32 %i, i32 %i"),
    (Opcode::ExtractElement, "extractelement <2 x i32> undef, i32 %i"),
    (Opcode::InsertElement, "insertelement <2 x i32> undef, i32 %i, i32 %i"),
    (Opcode::ShuffleVector, "shufflevector <2 x i32> undef, <2 x i32> undef, <2 x i32> undef"),
    (Opcode::ExtractValue, "extractvalue {i32} undef, 0"),
    (Opcode::InsertValue, "insertvalue {i32} undef, i32 %i, 0"),
    (Opcode::Fence, "fence seq_cst"),
    (Opcode::CmpXchg, "cmpxchg ptr %p, i32 %i, i32 %i monotonic monotonic"),
    (Opcode::AtomicRmw, "atomicrmw add ptr %p, i32 %i monotonic"),
    (Opcode::AddrSpaceCast, "addrspacecast ptr %p to ptr addrspace(1)"),
    (Opcode::FNeg, "fneg float %x"),
    (Opcode::Freeze, "freeze i32 %i"),
    // LLVM 23 has an opcode for each of these two.
    (Opcode::Br, "br label %test\ntest:"),
    (Opcode::Br, "br i1 %c, label %choose, label %never\nchoose:"),
    (Opcode::Switch, "switch i32 %i, label %end []\nnever:"),
    (Opcode::Unreachable, "unreachable\nend:"),
    (Opcode::Phi, "phi i32 [%i, %choose]"),
];

/// What each of the library's numbers means, if a sample had it.
struct Table<T>([Option<T>; 256]);

impl<T: Copy + PartialEq> Table<T> {
    /// Fails if the library gives one number to two things that we tell apart.
    fn learn(pairs: impl Iterator<Item = (u32, T)>) -> Option<Self> {
        let mut table = [None; 256];
        for (number, meaning) in pairs {
            if table.get_mut(number as usize)?.replace(meaning).is_some_and(|old| old != meaning) {
                return None;
            }
        }
        Some(Self(table))
    }

    fn translate(table: &OnceLock<Self>, number: u32) -> Option<T> {
        *table.get().expect("an `Llvm` was loaded").0.get(number as usize)?
    }
}

static KINDS: OnceLock<Table<Kind>> = OnceLock::new();
static OPCODES: OnceLock<Table<Opcode>> = OnceLock::new();

pub(super) fn kind(number: LLVMValueKind) -> Kind {
    Table::translate(&KINDS, number).unwrap_or(Kind::Other)
}

pub(super) fn opcode(number: LLVMOpcode) -> Opcode {
    Table::translate(&OPCODES, number).unwrap_or(Opcode::Other)
}

/// Reads the samples, or says what is amiss. It may call no method that asks for a kind or an opcode.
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
        (function.parameters().next().expect("it has four").value(), Kind::Argument),
        (first.operand(0), Kind::InlineAsm),
    ];
    let kinds = (call.operands().zip(CONSTANTS.map(|(kind, _)| kind)).chain(others))
        .chain(instructions.iter().map(|instruction| (instruction.value(), Kind::Instruction)))
        .map(|(value, kind)| (llvm!(LLVMGetValueKind(value.raw)), kind));
    let kinds = Table::learn(kinds).ok_or("its value kinds cannot be told apart")?;

    let ours = INSTRUCTIONS.map(|(opcode, _)| opcode).into_iter();
    let theirs = instructions.iter().map(|it| llvm!(LLVMGetInstructionOpcode(it.raw)));
    let opcodes = Table::learn(theirs.zip(ours.chain([Opcode::Call, Opcode::Ret])))
        .ok_or("its opcodes cannot be told apart")?;
    KINDS.get_or_init(|| kinds);
    OPCODES.get_or_init(|| opcodes);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Opcode::{Add, Br};
    use super::Table;

    #[test]
    fn two_numbers_may_mean_one_thing_but_not_the_reverse() {
        let Table(table) = Table::learn([(70, Br), (71, Br), (8, Add)].into_iter()).unwrap();
        assert_eq!([70, 71, 8, 2].map(|at| table[at]), [Some(Br), Some(Br), Some(Add), None]);
        assert!(Table::learn([(24, Add), (24, Br)].into_iter()).is_none());
        assert!(Table::learn([(u32::MAX, Add)].into_iter()).is_none());
    }
}
