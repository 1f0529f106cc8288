//! The entries themselves, by group.

use std::fmt::Write;

use crate::{ARCH_CONSTANT, Intrinsic, LIBRARY_PATH, LOWEST_CC, LOWEST_PTX};

type Types = &'static [&'static str];

/// An entry that still lacks its lowering.
struct Entry(Intrinsic);

fn entry(path: &str, instruction: &str, returns: &'static str, parameters: Types) -> Entry {
    Entry(Intrinsic {
        path: format!("{LIBRARY_PATH}{path}"),
        public_name: Some(path.to_owned()),
        instruction: instruction.to_owned(),
        min_cc: LOWEST_CC,
        min_ptx: LOWEST_PTX,
        returns,
        parameters,
        body: String::new(),
    })
}

fn plumbing(path: &str, returns: &'static str, parameters: Types) -> Entry {
    Entry(Intrinsic { public_name: None, ..entry(path, "", returns, parameters).0 })
}

/// A function of another crate that would otherwise pick x86 instructions, or slow portable code.
fn foreign(path: &str, returns: &'static str, parameters: Types) -> Entry {
    Entry(Intrinsic { path: path.to_owned(), ..plumbing(path, returns, parameters).0 })
}

impl Entry {
    fn floor(self, min_cc: u32, min_ptx: u32) -> Self {
        Self(Intrinsic { min_cc, min_ptx, ..self.0 })
    }

    fn reached_through(self, public_name: &str) -> Self {
        Self(Intrinsic { public_name: Some(public_name.to_owned()), ..self.0 })
    }

    fn ir(self, body: impl Into<String>) -> Intrinsic {
        Intrinsic { body: body.into(), ..self.0 }
    }

    /// Returns what `callee`, given with its arguments, returns.
    fn call(self, callee: &str) -> Intrinsic {
        let body = match self.0.returns {
            "void" => format!("call void {callee}\nret void"),
            ty => format!("%r = call {ty} {callee}\nret {ty} %r"),
        };
        self.ir(body)
    }

    /// PTX over the parameters, in order, that only computes its result.
    fn pure_ptx(self, template: &str, constraints: &str) -> Intrinsic {
        let named = self.0.parameters.iter().zip('a'..).map(|(ty, name)| format!("{ty} %{name}"));
        let arguments = named.collect::<Vec<_>>().join(", ");
        self.call(&format!(
            r#"asm "{template}", "{constraints}"({arguments}) nounwind willreturn memory(none)"#
        ))
    }
}

/// A call of PTX that orders memory and that threads must reach together.
fn ordered_ptx(template: &str) -> String {
    format!(r#"asm sideeffect "{template}", "~{{memory}}"() convergent nounwind"#)
}

pub(crate) fn all() -> Vec<Intrinsic> {
    [indices, synchronization, warp, atomics, approximate, halves, copies, matrices, support]
        .into_iter()
        .flat_map(|group: fn() -> Vec<Intrinsic>| group())
        .collect()
}

fn indices() -> Vec<Intrinsic> {
    // The ranges are the hardware's limits. They let LLVM drop overflow and sign handling.
    let registers = [
        ("threadIdx", "tid", 0, [1024, 1024, 64]),
        ("blockDim", "ntid", 1, [1025, 1025, 65]),
        ("blockIdx", "ctaid", 0, [0x7fff_ffff_u32, 65535, 65535]),
        ("gridDim", "nctaid", 1, [0x8000_0000, 65536, 65536]),
    ];
    let mut entries = Vec::new();
    for (name, register, low, ends) in registers {
        for (axis, end) in ["x", "y", "z"].into_iter().zip(ends) {
            let (path, register) = (format!("thread::{name}_{axis}"), format!("{register}.{axis}"));
            entries.push(entry(&path, &format!("%{register}"), "i32", &[]).ir(format!(
                "%r = call range(i32 {low}, {}) i32 @llvm.nvvm.read.ptx.sreg.{register}()
                 ret i32 %r",
                end.cast_signed()
            )));
        }
    }
    entries.push(
        entry("warp::lane_id", "%laneid", "i32", &[]).call("@llvm.nvvm.read.ptx.sreg.laneid()"),
    );
    entries
}

fn synchronization() -> Vec<Intrinsic> {
    vec![
        // The parameter is the caller's location, which only the CPU executor reads.
        entry("thread::sync_threads", "bar.sync", "void", &["ptr"])
            .call("@llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)"),
        entry("warp::sync_mask", "bar.warp.sync", "void", &["i32"])
            .floor(LOWEST_CC, 60)
            .call("@llvm.nvvm.bar.warp.sync(i32 %a)"),
        entry("fence::threadfence_block", "membar.cta", "void", &[])
            .call("@llvm.nvvm.membar.cta()"),
        entry("fence::threadfence", "membar.gl", "void", &[]).call("@llvm.nvvm.membar.gl()"),
        entry("fence::threadfence_system", "membar.sys", "void", &[])
            .call("@llvm.nvvm.membar.sys()"),
    ]
}

fn warp() -> Vec<Intrinsic> {
    let mut entries = vec![
        entry("warp::active_mask", "activemask", "i32", &[])
            .floor(LOWEST_CC, 62)
            .call("@llvm.nvvm.activemask()"),
        entry("warp::ballot_sync", "vote.sync.ballot", "i32", &["i32", "i1"])
            .floor(LOWEST_CC, 60)
            .call("@llvm.nvvm.vote.ballot.sync(i32 %a, i1 %b)"),
    ];
    for vote in ["all", "any"] {
        entries.push(
            entry(
                &format!("warp::{vote}_sync"),
                &format!("vote.sync.{vote}"),
                "i1",
                &["i32", "i1"],
            )
            .floor(LOWEST_CC, 60)
            .call(&format!("@llvm.nvvm.vote.{vote}.sync(i32 %a, i1 %b)")),
        );
    }
    for (name, mode, clamp) in
        [("", "idx", 31), ("_xor", "bfly", 31), ("_down", "down", 31), ("_up", "up", 0)]
    {
        let (path, instruction) =
            (format!("warp::shuffle{name}_sync"), format!("shfl.sync.{mode}"));
        entries.push(
            entry(&path, &instruction, "i32", &["i32", "i32", "i32"]).floor(LOWEST_CC, 60).call(
                &format!("@llvm.nvvm.{instruction}.i32(i32 %a, i32 %b, i32 %c, i32 {clamp})"),
            ),
        );
    }
    let widths: [(&str, Types); 2] = [("", &["i32", "i32"]), ("_i64", &["i32", "i64"])];
    for (name, parameters) in widths {
        let ty = parameters[1];
        entries.push(
            entry(&format!("warp::match_any{name}_sync"), "match.any.sync", "i32", parameters)
                .floor(70, 60)
                .call(&format!("@llvm.nvvm.match.any.sync.{ty}(i32 %a, {ty} %b)")),
        );
        entries.push(
            entry(&format!("warp::match_all{name}_sync"), "match.all.sync", "i32", parameters)
                .floor(70, 60)
                .ir(format!(
                    "%pair = call {{i32, i1}} @llvm.nvvm.match.all.sync.{ty}p(i32 %a, {ty} %b)
                     %r = extractvalue {{i32, i1}} %pair, 0
                     ret i32 %r"
                )),
        );
    }
    let reductions = [
        ("add", "add", "add.s32"),
        ("min_u32", "umin", "min.u32"),
        ("min_i32", "min", "min.s32"),
        ("max_u32", "umax", "max.u32"),
        ("max_i32", "max", "max.s32"),
        ("and", "and", "and.b32"),
        ("or", "or", "or.b32"),
        ("xor", "xor", "xor.b32"),
    ];
    for (name, llvm, ptx) in reductions {
        let (path, instruction) = (format!("warp::redux_sync_{name}"), format!("redux.sync.{ptx}"));
        entries.push(
            entry(&path, &instruction, "i32", &["i32", "i32"])
                .floor(80, 70)
                .call(&format!("@llvm.nvvm.redux.sync.{llvm}(i32 %b, i32 %a)")),
        );
    }
    entries
}

/// Blocks, from `label` on, that return the result of one block-scoped operation on `%a` and `%b`.
///
/// LLVM gives a read-modify-write no scope, so that takes PTX. Shared and local memory need none,
/// and there LLVM picks the right instruction.
fn block_scoped(label: &str, ty: &str, llvm: &str, ptx: &str) -> String {
    let register = [("i32", 'r'), ("i64", 'l'), ("float", 'f'), ("double", 'd')];
    let (_, register) =
        register.into_iter().find(|(known, _)| *known == ty).expect("a register type");
    format!(
        r#"
        {label}:
        %{label}.is_global = call i1 @llvm.nvvm.isspacep.global(ptr %a)
        br i1 %{label}.is_global, label %{label}.global, label %{label}.other
        {label}.other:
        %{label}.s = atomicrmw {llvm} ptr %a, {ty} %b syncscope("block") monotonic
        ret {ty} %{label}.s
        {label}.global:
        %{label}.g = call {ty} asm sideeffect "atom.cta.{ptx} $0, [$1], $2;", "={register},l,{register},~{{memory}}"(ptr %a, {ty} %b) nounwind
        ret {ty} %{label}.g"#
    )
}

/// Relaxed operations. The library adds a fence for each stronger ordering.
fn atomics() -> Vec<Intrinsic> {
    // In the order of `Operation` in the library's `atomic` module.
    const OPERATIONS: [(&str, &str); 9] = [
        ("xchg", "exch.b"),
        ("add", "add.u"),
        ("and", "and.b"),
        ("or", "or.b"),
        ("xor", "xor.b"),
        ("umin", "min.u"),
        ("umax", "max.u"),
        ("min", "min.s"),
        ("max", "max.s"),
    ];
    let mut entries = Vec::new();
    let integers: [(&str, &str, Types, Types); 2] = [
        ("32", "BlockAtomic{U32,I32}", &["ptr", "i32", "i32"], &["ptr", "i32", "i32"]),
        ("64", "BlockAtomic{U64,I64}", &["ptr", "i64", "i32"], &["ptr", "i64", "i64"]),
    ];
    for (bits, public, modify, exchange) in integers {
        let ty = modify[1];
        let cases = (1..OPERATIONS.len()).map(|index| format!("i32 {index}, label %op{index}"));
        let mut body =
            format!("switch i32 %c, label %op0 [{}]", cases.collect::<Vec<_>>().join(" "));
        for (index, (llvm, ptx)) in OPERATIONS.iter().enumerate() {
            body += &block_scoped(&format!("op{index}"), ty, llvm, &format!("{ptx}{bits}"));
        }
        entries.push(
            entry(&format!("atomic::block_modify_{bits}"), "atom.cta", ty, modify)
                .reached_through(&format!("atomic::{public}"))
                .floor(60, 50)
                .ir(body),
        );
        entries.push(
            entry(&format!("atomic::block_exchange_if_{bits}"), "atom.cta.cas", ty, exchange)
                .reached_through(&format!("atomic::{public}::compare_exchange"))
                .floor(60, 50)
                .ir(format!(
                    r#"%pair = cmpxchg ptr %a, {ty} %b, {ty} %c syncscope("block") monotonic monotonic
                       %r = extractvalue {{{ty}, i1}} %pair, 0
                       ret {ty} %r"#
                )),
        );
    }
    let floats: [(&str, Types, u32, u32); 2] =
        [("32", &["ptr", "float"], LOWEST_CC, LOWEST_PTX), ("64", &["ptr", "double"], 60, 50)];
    for (bits, parameters, cc, ptx) in floats {
        let (ty, add) = (parameters[1], format!("add.f{bits}"));
        entries.push(
            entry(&format!("atomic::device_add_f{bits}"), &format!("atom.{add}"), ty, parameters)
                .reached_through(&format!("atomic::DeviceAtomicF{bits}"))
                .floor(cc, ptx)
                .ir(format!(
                    r#"%r = atomicrmw fadd ptr %a, {ty} %b syncscope("device") monotonic
                       ret {ty} %r"#
                )),
        );
        entries.push(
            entry(
                &format!("atomic::block_add_f{bits}"),
                &format!("atom.cta.{add}"),
                ty,
                parameters,
            )
            .reached_through(&format!("atomic::BlockAtomicF{bits}"))
            .floor(60, 50)
            .ir(block_scoped("start", ty, "fadd", &add)),
        );
    }
    entries
}

fn approximate() -> Vec<Intrinsic> {
    let unary = |name: &str, flush: &str| {
        let instruction = format!("{name}.approx{flush}.f32");
        let path = format!("float::{}", instruction.replace('.', "_"));
        let template = format!("{instruction} $0, $1;");
        (entry(&path, &instruction, "float", &["float"]), template)
    };
    let mut entries = Vec::new();
    for name in ["sin", "cos", "ex2", "lg2", "sqrt", "rsqrt", "rcp"] {
        for flush in ["", ".ftz"] {
            let (entry, template) = unary(name, flush);
            entries.push(entry.pure_ptx(&template, "=f,f"));
        }
    }
    let (tanh, template) = unary("tanh", "");
    entries.push(tanh.floor(75, 70).pure_ptx(&template, "=f,f"));
    entries.push(
        entry("float::div_approx_f32", "div.approx.f32", "float", &["float", "float"])
            .pure_ptx("div.approx.f32 $0, $1, $2;", "=f,f,f"),
    );
    entries
}

fn halves() -> Vec<Intrinsic> {
    const TWO: Types = &["i32", "i32"];
    const THREE: Types = &["i32", "i32", "i32"];
    let mut entries = Vec::new();
    for operation in ["add", "sub", "mul"] {
        let instruction = format!("{operation}.rn.f16x2");
        entries.push(
            entry(&format!("f16x2::{operation}_f16x2"), &instruction, "i32", TWO)
                .floor(53, 42)
                .pure_ptx(&format!("{instruction} $0, $1, $2;"), "=r,r,r"),
        );
    }
    for (ty, cc, ptx) in [("f16x2", 53, 42), ("bf16x2", 80, 70)] {
        let instruction = format!("fma.rn.{ty}");
        entries.push(
            entry(&format!("{ty}::fma_{ty}"), &instruction, "i32", THREE)
                .floor(cc, ptx)
                .pure_ptx(&format!("{instruction} $0, $1, $2, $3;"), "=r,r,r,r"),
        );
        for operation in ["min", "max"] {
            let instruction = format!("{operation}.{ty}");
            entries.push(
                entry(&format!("{ty}::{operation}_{ty}"), &instruction, "i32", TWO)
                    .floor(80, 70)
                    .pure_ptx(&format!("{instruction} $0, $1, $2;"), "=r,r,r"),
            );
        }
    }
    for (path, ty) in
        [("binary16::arch::f32_to_f16", "half"), ("bfloat::convert::f32_to_bf16", "bfloat")]
    {
        entries.push(foreign(&format!("half::{path}"), "i16", &["float"]).ir(format!(
            "%narrow = fptrunc float %a to {ty}
             %r = bitcast {ty} %narrow to i16
             ret i16 %r"
        )));
    }
    for (path, ty) in
        [("binary16::arch::f16_to_f32", "half"), ("bfloat::convert::bf16_to_f32", "bfloat")]
    {
        entries.push(foreign(&format!("half::{path}"), "float", &["i16"]).ir(format!(
            "%narrow = bitcast i16 %a to {ty}
             %r = fpext {ty} %narrow to float
             ret float %r"
        )));
    }
    // With F16C the host rounds twice, through `f32`, where the crate's portable code rounds once.
    const THROUGH_F32: &str = "%single = fptrunc double %x to float
        %narrow = fptrunc float %single to half
        %r = bitcast half %narrow to i16";
    entries.push(
        foreign("half::binary16::arch::f64_to_f16", "i16", &["double"])
            .ir(format!("{}\nret i16 %r", THROUGH_F32.replace("%x", "%a"))),
    );
    // Its caller has checked that the two slices are equally long.
    entries.push(
        foreign("half::binary16::arch::f64_to_f16_slice", "void", &["ptr", "i64", "ptr", "i64"])
            .ir(format!(
                "start:
             br label %test
             test:
             %i = phi i64 [0, %start], [%next, %convert]
             %more = icmp ult i64 %i, %b
             br i1 %more, label %convert, label %done
             convert:
             %from = getelementptr inbounds double, ptr %a, i64 %i
             %x = load double, ptr %from
             {THROUGH_F32}
             %to = getelementptr inbounds i16, ptr %c, i64 %i
             store i16 %r, ptr %to
             %next = add nuw i64 %i, 1
             br label %test
             done:
             ret void"
            )),
    );
    entries
}

fn copies() -> Vec<Intrinsic> {
    let mut entries = Vec::new();
    for (cache, bytes) in [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)] {
        let path = format!("async_copy::cp_async_{cache}_{bytes}");
        let instruction = format!("cp.async.{cache}.shared.global");
        entries.push(entry(&path, &instruction, "void", &["ptr", "ptr"]).floor(80, 70).ir(format!(
            "%to = addrspacecast ptr %a to ptr addrspace(3)
             %from = addrspacecast ptr %b to ptr addrspace(1)
             call void @llvm.nvvm.{instruction}.{bytes}(ptr addrspace(3) %to, ptr addrspace(1) %from)
             ret void"
        )));
    }
    for operation in ["commit_group", "wait_all"] {
        let instruction = format!("cp.async.{operation}");
        entries.push(
            entry(&format!("async_copy::cp_async_{operation}"), &instruction, "void", &[])
                .floor(80, 70)
                .call(&ordered_ptx(&format!("{instruction};"))),
        );
    }
    // The instruction takes a literal. Waiting for more groups than asked is always allowed.
    let cases = (0..7).map(|pending| format!("i32 {pending}, label %wait{pending}"));
    let mut body = format!("switch i32 %a, label %wait7 [{}]", cases.collect::<Vec<_>>().join(" "));
    for pending in 0..8 {
        let wait = ordered_ptx(&format!("cp.async.wait_group {pending};"));
        write!(body, "\nwait{pending}:\ncall void {wait}\nret void")
            .expect("writing to a String cannot fail");
    }
    entries.push(
        entry("async_copy::cp_async_wait_group", "cp.async.wait_group", "void", &["i32"])
            .floor(80, 70)
            .ir(body),
    );
    entries
}

/// Fragments pass through memory, whose layout does not depend on the host's calling convention.
fn matrices() -> Vec<Intrinsic> {
    let store_fields = |count: usize, ty: &str, aggregate: &str| -> String {
        let store = |index| {
            format!(
                "%field{index} = extractvalue {aggregate} %r, {index}
                 %slot{index} = getelementptr inbounds {ty}, ptr %a, i64 {index}
                 store {ty} %field{index}, ptr %slot{index}\n"
            )
        };
        (0..count).map(store).collect()
    };
    let mut entries = Vec::new();
    for count in [1, 2, 4] {
        for transposed in ["", ".trans"] {
            let name = format!("x{count}{}", transposed.replace('.', "_"));
            let instruction = format!("ldmatrix.sync.aligned.m8n8.x{count}{transposed}");
            let (result, stores) = if count == 1 {
                ("i32".to_owned(), "store i32 %r, ptr %a".to_owned())
            } else {
                let result = format!("{{{}}}", vec!["i32"; count].join(", "));
                let stores = store_fields(count, "i32", &result);
                (result, stores)
            };
            let row = row_address(count);
            entries.push(
                entry(&format!("wmma::load_{name}"), &instruction, "void", &["ptr", "ptr"])
                    .reached_through(&format!("wmma::ldmatrix_{name}"))
                    .floor(75, 65)
                    .ir(format!(
                        "{row}
                         %r = call {result} @llvm.nvvm.{instruction}.b16.p3(ptr addrspace(3) %row)
                         {stores}
                         ret void"
                    )),
            );
        }
    }
    let shapes =
        [("m16n8k8", "f16", 75, 65), ("m16n8k16", "f16", 80, 70), ("m16n8k16", "bf16", 80, 70)];
    for (shape, ty, cc, ptx) in shapes {
        let (a_count, b_count) = if shape == "m16n8k8" { (2, 1) } else { (4, 2) };
        let fragments =
            [("b", "i32", "r", a_count), ("c", "i32", "r", b_count), ("a", "float", "f", 4)];
        let (mut loads, mut constraints) = (String::new(), "=f,=f,=f,=f".to_owned());
        let (mut arguments, mut groups) = (Vec::new(), vec!["{$0,$1,$2,$3}".to_owned()]);
        for (from, element, constraint, count) in fragments {
            let mut operands = Vec::new();
            for index in 0..count {
                writeln!(
                    loads,
                    "%{from}.at{index} = getelementptr inbounds {element}, ptr %{from}, i64 {index}
                     %{from}.{index} = load {element}, ptr %{from}.at{index}"
                )
                .expect("writing to a String cannot fail");
                operands.push(format!("${}", 4 + arguments.len()));
                arguments.push(format!("{element} %{from}.{index}"));
                constraints = format!("{constraints},{constraint}");
            }
            groups.push(format!("{{{}}}", operands.join(",")));
        }
        let instruction = format!("mma.sync.aligned.{shape}.row.col.f32.{ty}.{ty}.f32");
        let result = "{float, float, float, float}";
        let (groups, arguments) = (groups.join(", "), arguments.join(", "));
        let stores = store_fields(4, "float", result);
        entries.push(
            entry(&format!("wmma::accumulate_{shape}_{ty}"), &instruction, "void", &["ptr", "ptr", "ptr"])
                .reached_through(&format!("wmma::mma_{shape}_f32_{ty}"))
                .floor(cc, ptx)
                .ir(format!(
                    r#"{loads}
                    %r = call {result} asm "{instruction} {groups};", "{constraints}"({arguments}) convergent nounwind willreturn memory(none)
                    {stores}
                    ret void"#
                )),
        );
    }
    entries
}

/// Defines `%row`, this lane's address for an `ldmatrix` of `count` matrices.
///
/// Only `8 * count` lanes give a row, but sm_75 needs a valid address in all. So there the other
/// lanes copy one, as the PTX manual suggests.
fn row_address(count: usize) -> String {
    if count == 4 {
        return "%row = addrspacecast ptr %b to ptr addrspace(3)".to_owned();
    }
    let last = 8 * count - 1;
    format!(
        "start:
         %own = addrspacecast ptr %b to ptr addrspace(3)
         %arch = load i32, ptr @{ARCH_CONSTANT}
         %needs_all = icmp ult i32 %arch, 80
         br i1 %needs_all, label %copy, label %load
         copy:
         %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
         %giver = and i32 %lane, {last}
         %offset = ptrtoint ptr addrspace(3) %own to i32
         %given = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %offset, i32 %giver, i32 31)
         %copied = inttoptr i32 %given to ptr addrspace(3)
         br label %load
         load:
         %row = phi ptr addrspace(3) [%own, %start], [%copied, %copy]"
    )
}

fn support() -> Vec<Intrinsic> {
    vec![
        plumbing("arch::number", "i32", &[])
            .ir(format!("%r = load i32, ptr @{ARCH_CONSTANT}\nret i32 %r")),
        // Codegen has already put the storage where the static was.
        plumbing("memory::address", "ptr", &["ptr"]).ir("ret ptr %a"),
        plumbing("shared::dynamic_address", "ptr", &[])
            .ir("ret ptr addrspacecast (ptr addrspace(3) @cukiln_dynamic_shared to ptr)"),
        // The launcher makes these checks, once, for the kernels that reach them.
        plumbing("thread::require_1d_launch", "void", &[]).ir("ret void"),
        plumbing("thread::require_2d_launch", "void", &[]).ir("ret void"),
        entry("printf::vprintf", "vprintf", "void", &["ptr", "ptr"])
            .reached_through("gpu_printf!")
            .ir("call i32 @vprintf(ptr %a, ptr %b)\nret void"),
        // No x86 feature is there, so crates that ask take their portable path.
        foreign("std_detect::detect::cache::test", "i1", &["i32"]).ir("ret i1 false"),
        // `pause` on x86.
        foreign("core::hint::spin_loop", "void", &[]).ir("ret void"),
    ]
}
