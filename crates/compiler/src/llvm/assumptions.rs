//! Tries out, on small modules, all else that cukiln assumes of LLVM: the numbers of its other
//! enums, the order of operands, and the options and attributes that it would silently ignore.

use super::api::{LLVMDefaultVisibility, llvm};
use super::debug_info::{DebugType, DebugTypeKind, SourcePlace};
use super::enums::{Linkage, Opcode, Ordering, Predicate};
use super::function::attribute_kind;
use super::handles::{Context, Function, Instruction, Llvm, Machine, Module};

/// An error says what differs.
type Checked = Result<(), String>;

pub(super) fn check(llvm: &Llvm, context: &Context) -> Checked {
    let machine = Machine::new(llvm, "sm_80", 77).map_err(|error| error.to_string())?;
    enums(context)?;
    operands(context)?;
    debug_info(context)?;
    unrolling(context, &machine)?;
    back_end(llvm, context, &machine)
}

fn require(holds: bool, what: &str) -> Checked {
    holds.then_some(()).ok_or_else(|| format!("it differs in {what}"))
}

fn sample<'c>(context: &'c Context, text: &str) -> Result<Module<'c>, String> {
    Module::parse(context, "a sample of IR", text.as_bytes()).map_err(|error| error.to_string())
}

/// The function `@f`, which each sample defines.
fn function_of<'m>(module: &'m Module<'m>) -> Function<'m> {
    module.function("f").expect("each sample defines it")
}

fn enums(context: &Context) -> Checked {
    let compares = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"]
        .map(|predicate| format!("icmp {predicate} ptr %p, null\n"));
    let atomics = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"]
        .map(|ordering| format!("atomicrmw add ptr %p, i32 1 {ordering}\n"));
    let text = format!(
        "@a = global i8 0
         @b = linkonce_odr global i8 0
         @c = appending global [1 x i8] zeroinitializer
         @d = internal global i8 0
         @e = private global i8 0
         define hidden fastcc i32 @f(ptr %p, i8, <2 x i8>, half, bfloat, float, double) noinline {{
         {}{}ret i32 0
         }}",
        compares.concat(),
        atomics.concat()
    );
    let module = sample(context, &text)?;
    let function = function_of(&module);
    let predicates = function.instructions().filter_map(Instruction::predicate);
    require(predicates.eq(Predicate::ALL.iter().copied()), "the numbers of `icmp`'s predicates")?;
    let orderings = function.instructions().filter_map(|it| it.as_access()?.ordering());
    require(orderings.eq(Ordering::ALL.iter().copied()), "the numbers of atomic orderings")?;
    let linkages = module.variables().into_iter().filter_map(|variable| variable.linkage());
    require(linkages.eq(Linkage::ALL.iter().copied()), "the numbers of linkages")?;
    let types: Vec<_> = function.parameters().map(|parameter| parameter.ty()).collect();
    let floats = types.iter().map(|ty| ty.float_bits().unwrap_or(0));
    let tells_types_apart = types[0].address_space() == Some(0)
        && types.iter().filter_map(|ty| ty.bits()).eq([8])
        && types[2].is_vector()
        && floats.eq([0, 0, 0, 16, 16, 32, 64])
        && context.procedure_type(&[]).result().is_void();
    require(tells_types_apart, "the numbers of type kinds")?;

    let attributes =
        "align alwaysinline byval convergent noalias noinline noreturn nounwind signext uwtable";
    for name in attributes.split(' ') {
        require(attribute_kind(name).is_some(), &format!("having no attribute `{name}`"))?;
    }
    require(function.has_attribute("noinline"), "the index of a function's attributes")?;
    function.use_c_convention();
    llvm!(LLVMSetVisibility(function.raw, LLVMDefaultVisibility));
    require(
        module.to_text().replace("dso_local ", "").contains("define i32 @f("),
        "the numbers of the C calling convention or of default visibility",
    )?;

    let complaint = Module::lazy(context, "a sample", b"not bitcode").err();
    let is_reported = complaint.is_some_and(|error| !error.to_string().ends_with(": "));
    require(is_reported, "the numbers of diagnostic severities")?;
    let broken = sample(context, "define void @f() {\n%i = add i8 %i, 1\nret void\n}")?;
    require(broken.verify().is_err(), "how its verifier reports")
}

fn operands(context: &Context) -> Checked {
    let text = "define void @f(ptr %p, i32 %a, i32 %b, i1 %c) {
        start:
          store i32 %a, ptr %p
          getelementptr i8, ptr %p, i32 %a
          select i1 %c, i32 %a, i32 %b
          icmp ult i32 %a, %b
          atomicrmw add ptr %p, i32 %a monotonic
          cmpxchg ptr %p, i32 %a, i32 %b monotonic monotonic
          call void @f(ptr align 8 %p, i32 %a, i32 %b, i1 %c)
          br i1 %c, label %yes, label %no
        yes:
          br label %no
        no:
          phi i32 [%a, %start], [%b, %yes]
          ret void
        }";
    let module = sample(context, text)?;
    let function = function_of(&module);
    let (instructions, blocks): (Vec<_>, Vec<_>) =
        (function.instructions().collect(), function.blocks().collect());
    for (instruction, expected) in instructions.iter().zip("ap pa cab ab pa pab pabcf".split(' ')) {
        let names: String = instruction.operands().map(|operand| operand.name()).collect();
        require(names == expected, "the order of instructions' operands")?;
    }
    let (call, branch, phi) =
        (instructions[6].as_call(), blocks[0].branch(), instructions[9].as_phi());
    require(
        call.is_some_and(|it| it.argument_alignment(0) == 8),
        "the index of an argument's attributes",
    )?;
    require(
        branch.is_some_and(|it| it.condition().name() == "c")
            && blocks[0].successors().eq([blocks[1], blocks[2]]),
        "the order of a branch's operands",
    )?;
    require(
        phi.and_then(|it| it.incoming(blocks[1])).is_some_and(|it| it.name() == "b"),
        "the operands of a `phi`",
    )
}

fn debug_info(context: &Context) -> Checked {
    let text = r#"define void @f(ptr %p) !dbg !3 { ret void }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!1}
        !0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
        !1 = !{i32 2, !"Debug Info Version", i32 3}
        !2 = !DIFile(filename: "f.rs", directory: "")
        !3 = distinct !DISubprogram(name: "f", file: !2, line: 7, unit: !0, spFlags: DISPFlagDefinition,
            type: !DISubroutineType(types: !{null, !4}))
        !4 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&S", size: 64, baseType: !5)
        !5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 8, elements: !{!6})
        !6 = !DIDerivedType(tag: DW_TAG_member, name: "x", scope: !5, size: 8, baseType: !7)
        !7 = !DIBasicType(name: "u8", size: 8, encoding: DW_ATE_unsigned)"#;
    let module = sample(context, text)?;
    let function = function_of(&module);
    fn only(types: Vec<DebugType<'_>>) -> Option<DebugType<'_>> {
        (types.len() == 1).then(|| types[0])
    }
    let first = DebugType::parameters_of(function).and_then(only);
    let chain = std::iter::successors(first, |ty| only(ty.parts())).take(5);
    let expected = [
        ("&S", DebugTypeKind::Pointer),
        ("S", DebugTypeKind::Other),
        ("x", DebugTypeKind::Member),
        ("u8", DebugTypeKind::Other),
    ];
    let expected = expected.map(|(name, kind)| (name.to_owned(), kind));
    require(chain.map(|ty| (ty.name(), ty.kind())).eq(expected), "the layout of debug types")?;
    let place = SourcePlace::of(function);
    require(place.is_some_and(|it| it.file == "f.rs" && it.line == 7), "a function's source place")
}

/// The first loop is too long for LLVM's own threshold, and the second for cukiln's partial one.
fn unrolling(context: &Context, machine: &Machine) -> Checked {
    for (end, stores, copies, option) in
        [("12", 32, 12, "`-unroll-threshold`"), ("%n", 48, 1, "`-unroll-partial-threshold`")]
    {
        let body = "store volatile i32 %i, ptr %p\n".repeat(stores);
        let text = format!(
            "define void @f(ptr %p, i32 %n) {{
             start:
               br label %loop
             loop:
               %i = phi i32 [0, %start], [%next, %loop]
               {body}
               %next = add i32 %i, 1
               %more = icmp ult i32 %next, {end}
               br i1 %more, label %loop, label %end
             end:
               ret void
             }}"
        );
        let mut module = sample(context, &text)?;
        module.retarget(machine);
        let pass = if copies == 1 { "loop-unroll<O3>" } else { "loop(loop-unroll-full)" };
        module
            .run_on(pass, Some(machine), |module| module.functions())
            .map_err(|error| error.to_string())?;
        let found = function_of(&module).instructions().filter(|it| it.is(Opcode::Store)).count();
        require(found == stores * copies, &format!("what {option} does"))?;
    }
    Ok(())
}

fn back_end(llvm: &Llvm, context: &Context, machine: &Machine) -> Checked {
    let barrier = "llvm.nvvm.barrier.cta.sync.aligned.all";
    let (in_place, annotation) = llvm.grid_constant("f", 0, 0);
    let text = format!(
        r#"@tile = internal addrspace(3) global float undef
        define ptx_kernel void @f(ptr byval(i32) align 4 {in_place} %table, ptr addrspace(1) %p, float %x)
            "nvvm.maxntid"="96" "nvvm.minctasm"="3" {{
          %exact = fmul float %x, %x
          %product = fmul float %exact, %x
          %sum = fadd float %product, %x
          atomicrmw fadd ptr addrspace(1) %p, float %sum syncscope("device") monotonic
          fence syncscope("block") seq_cst
          store volatile ptr %table, ptr addrspace(1) %p
          store volatile ptr addrspace(3) @tile, ptr addrspace(1) %p
          call void @{barrier}(i32 0)
          ret void
        }}
        {annotation}"#
    );
    let mut module = sample(context, &text)?;
    module.retarget(machine);
    function_of(&module).instructions().skip(1).take(2).for_each(Instruction::allow_contraction);
    let ir = module.to_text();
    require(ir.contains("fadd contract float"), "the numbers of fast-math flags")?;
    require(ir.contains(barrier), "the name of the barrier intrinsic")?;
    require(ir.contains("p3:32:32"), "what `-nvptx-short-ptr` does")?;
    let ptx = module.emit_ptx(machine).map_err(|error| error.to_string())?;
    require(ptx.contains("mul.rn.f32") && ptx.contains("fma.rn.f32"), "which products it fuses")?;
    require(!ptx.contains(".cas."), "what `-nvptx-allow-ftz-atomics` does")?;
    require(ptx.contains("fence.sc.cta"), "the names of synchronisation scopes")?;
    require(!ptx.contains(".local"), "how a grid constant is marked")?;
    require(
        ptx.contains(".maxntid 96") && ptx.contains(".minnctapersm 3"),
        "how launch bounds are marked",
    )
}
