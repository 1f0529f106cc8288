//! What the GPU's intrinsics and cukiln's own inline PTX do, as IR for the host.

/// The variable through which the models reach [`Hooks`](crate::block::Hooks).
pub(crate) const HOOKS: &str = "simulator_hooks";

/// The hooks as functions, in the order of their fields.
pub(crate) fn support() -> String {
    let hooks = [
        ("register", "i32", "i32 %a"),
        ("barrier", "void", ""),
        ("exchange", "void", "i32 %a, i32 %b, ptr %c"),
        ("is_local", "i1", "ptr %a"),
        ("trap", "void", ""),
        ("unmodelled", "void", "ptr %a"),
    ];
    let table = format!(
        "declare float @fmaf(float, float, float)\n@{HOOKS} = global [{} x ptr] zeroinitializer\n\
         @simulator_count = internal global i32 0\n",
        hooks.len()
    );
    let functions = hooks.into_iter().zip(0..).map(|((name, result, parameters), index)| {
        let body = format!(
            "%hook = load ptr, ptr getelementptr (ptr, ptr @{HOOKS}, i64 {index})\n{}",
            returning(result, &format!("call {result} %hook({parameters})"))
        );
        function(&format!("hook.{name}"), result, parameters, &body)
    });
    [table].into_iter().chain(functions).collect()
}

fn function(name: &str, result: &str, parameters: &str, body: &str) -> String {
    format!("define internal {result} @{name}({parameters}) {{\n{body}\n}}\n")
}

fn returning(ty: &str, instruction: &str) -> String {
    if ty == "void" {
        format!("{instruction}\nret void")
    } else {
        format!("%r = {instruction}\nret {ty} %r")
    }
}

/// A function's result, parameters and body.
type Model = (&'static str, String, String);

/// Defines `name` to do what an intrinsic or a template does, or to stop the launch if that is unknown.
pub(crate) fn define(callee: &str, name: &str) -> String {
    let model = match callee.strip_prefix("llvm.nvvm.") {
        Some(intrinsic) => {
            [thread, warp, maths, truncation].iter().find_map(|model| model(intrinsic))
        }
        None if callee == "llvm.trap" => {
            Some(("void", String::new(), returning("void", "call void @hook.trap()")))
        }
        None => inline_ptx(callee),
    };
    if let Some((result, parameters, body)) = model {
        return function(name, result, &parameters, &body);
    }
    // An escape in a template is three characters for one byte.
    let len = callee.len() - 2 * callee.matches('\\').count() + 1;
    let body = returning("void", &format!("call void @hook.unmodelled(ptr @{name}.text)"));
    format!(
        "@{name}.text = private constant [{len} x i8] c\"{callee}\\00\"\n{}",
        function(name, "void", "", &body)
    )
}

/// Sets `%lane`. Warps follow the threads' ranks, x first.
const LANE: &str = "%x = call i32 @hook.register(i32 0)
    %y = call i32 @hook.register(i32 1)
    %z = call i32 @hook.register(i32 2)
    %width = call i32 @hook.register(i32 3)
    %height = call i32 @hook.register(i32 4)
    %planes = mul i32 %z, %height
    %rows = add i32 %planes, %y
    %before = mul i32 %rows, %width
    %rank = add i32 %before, %x
    %lane = and i32 %rank, 31\n";

fn thread(intrinsic: &str) -> Option<Model> {
    let (result, parameters, body) = match intrinsic {
        "read.ptx.sreg.laneid" => ("i32", "", format!("{LANE}ret i32 %lane")),
        "barrier.cta.sync.aligned.all" => {
            ("void", "i32 %a", returning("void", "call void @hook.barrier()"))
        }
        "isspacep.local" => ("i1", "ptr %a", returning("i1", "call i1 @hook.is_local(ptr %a)")),
        // The catalog asks only to give an atomic a narrower scope, which changes no result here.
        "isspacep.global" => ("i1", "ptr %a", "ret i1 false".to_owned()),
        // One thread runs at a time, so every order holds already.
        "membar.cta" | "membar.gl" | "membar.sys" => ("void", "", "ret void".to_owned()),
        _ => {
            let (register, axis) = intrinsic.strip_prefix("read.ptx.sreg.")?.split_once('.')?;
            let group = ["tid", "ntid", "ctaid", "nctaid"].iter().position(|it| *it == register)?;
            let number = 3 * group + "xyz".find(axis)?;
            ("i32", "", returning("i32", &format!("call i32 @hook.register(i32 {number})")))
        }
    };
    Some((result, parameters.to_owned(), body))
}

fn warp(intrinsic: &str) -> Option<Model> {
    let exchange = |value| {
        format!(
            "%lanes = alloca [32 x i32]\ncall void @hook.exchange(i32 %a, i32 {value}, ptr %lanes)\n"
        )
    };
    if intrinsic == "bar.warp.sync" {
        return Some(("void", "i32 %a".to_owned(), format!("{}ret void", exchange("0"))));
    }
    if intrinsic == "vote.ballot.sync" {
        let bits = "%all = load <32 x i32>, ptr %lanes, align 4\n%votes = trunc <32 x i32> %all to <32 x i1>\n";
        let result = returning("i32", "bitcast <32 x i1> %votes to i32");
        let body = format!("%vote = zext i1 %b to i32\n{}{bits}{result}", exchange("%vote"));
        return Some(("i32", "i32 %a, i1 %b".to_owned(), body));
    }
    // The catalog asks only for shuffles over the whole warp.
    let source = match intrinsic.strip_prefix("shfl.sync.")?.strip_suffix(".i32")? {
        "idx" => "or i32 0, %distance",
        "bfly" => "xor i32 %lane, %distance",
        "down" => "add i32 %lane, %distance",
        "up" => "sub i32 %lane, %distance",
        _ => return None,
    };
    let body = format!(
        "{}{LANE}%distance = and i32 %c, 31
         %source = {source}
         %exists = icmp ult i32 %source, 32
         %from = select i1 %exists, i32 %source, i32 %lane
         %address = getelementptr i32, ptr %lanes, i32 %from
         {}",
        exchange("%b"),
        returning("i32", "load i32, ptr %address")
    );
    Some(("i32", "i32 %a, i32 %b, i32 %c, i32 %d".to_owned(), body))
}

/// `dp4a`, and what libdevice's `fmod` uses. An approximation is modelled by the exact value.
fn maths(intrinsic: &str) -> Option<Model> {
    let (result, parameters, steps) = match intrinsic {
        "fabs.f32" => ("float", "float %a", "%r = call float @llvm.fabs.f32(float %a)"),
        "fabs.f64" => ("double", "double %a", "%r = call double @llvm.fabs.f64(double %a)"),
        "add.rn.d" => ("double", "double %a, double %b", "%r = fadd double %a, %b"),
        "div.approx.f" => ("float", "float %a, float %b", "%r = fdiv float %a, %b"),
        "rcp.approx.ftz.f" => ("float", "float %a", "%r = fdiv float 1.0, %a"),
        "fma.rz.f" => (
            "float",
            "float %a, float %b, float %c",
            "call void @llvm.set.rounding(i32 0)
             %r = call float @fmaf(float %a, float %b, float %c) nobuiltin
             call void @llvm.set.rounding(i32 1)",
        ),
        "idp4a.u.u" => (
            "i32",
            "i32 %a, i32 %b, i32 %c",
            "%left = bitcast i32 %a to <4 x i8>
             %right = bitcast i32 %b to <4 x i8>
             %wide.left = zext <4 x i8> %left to <4 x i32>
             %wide.right = zext <4 x i8> %right to <4 x i32>
             %products = mul <4 x i32> %wide.left, %wide.right
             %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %products)
             %r = add i32 %sum, %c",
        ),
        "d2i.lo" => {
            ("i32", "double %a", "%bits = bitcast double %a to i64\n%r = trunc i64 %bits to i32")
        }
        "d2i.hi" => (
            "i32",
            "double %a",
            "%pair = bitcast double %a to <2 x i32>\n%r = extractelement <2 x i32> %pair, i32 1",
        ),
        "lohi.i2d" => (
            "double",
            "i32 %a, i32 %b",
            "%low = insertelement <2 x i32> poison, i32 %a, i32 0
             %pair = insertelement <2 x i32> %low, i32 %b, i32 1
             %r = bitcast <2 x i32> %pair to double",
        ),
        _ => return None,
    };
    Some((result, parameters.to_owned(), format!("{steps}\nret {result} %r")))
}

/// A meeting, or a plain barrier in a kernel that has one. The third barrier lets the count be cleared.
fn meeting(has_key: bool) -> Model {
    const BARRIER: &str = "call void @hook.barrier()\n";
    if !has_key {
        return ("void", String::new(), format!("{}ret void", BARRIER.repeat(3)));
    }
    let body = format!(
        "%second = getelementptr i64, ptr %c, i64 1
         %memory = ptrtoint ptr %b to i64
         %posts = icmp eq i32 %d, 0
         br i1 %posts, label %post, label %wait
         post:
         store i64 %a, ptr %c
         store i64 %memory, ptr %second
         br label %wait
         wait:
         store i32 0, ptr @simulator_count
         {BARRIER}%purpose = load i64, ptr %c
         %posted = load i64, ptr %second
         %one = icmp eq i64 %purpose, %a
         %other = icmp eq i64 %posted, %memory
         %same = and i1 %one, %other
         %vote = zext i1 %same to i32
         atomicrmw add ptr @simulator_count, i32 %vote monotonic
         {BARRIER}%count = load i32, ptr @simulator_count
         {BARRIER}%all = icmp eq i32 %count, %e
         {}",
        returning("i32", "zext i1 %all to i32")
    );
    ("i32", "i64 %a, ptr %b, ptr %c, i32 %d, i32 %e".to_owned(), body)
}

/// `cvt.rzi`, such as `d2ui.rz`. It saturates, and where a type has 64 bits NaN gives the top bit.
fn truncation(intrinsic: &str) -> Option<Model> {
    let (source, target) = intrinsic.strip_suffix(".rz")?.split_once('2')?;
    let (sign, target) = target.strip_prefix('u').map_or(('s', target), |rest| ('u', rest));
    let (ty, float, from, nan) = match (source, target) {
        ("f", "i") => ("i32", "float", "f32", 0),
        ("d", "i") => ("i32", "double", "f64", i32::MIN.into()),
        ("f", "ll") => ("i64", "float", "f32", i64::MIN),
        ("d", "ll") => ("i64", "double", "f64", i64::MIN),
        _ => return None,
    };
    let body = format!(
        "%cut = call {ty} @llvm.fpto{sign}i.sat.{ty}.{from}({float} %a)
         %is_nan = fcmp uno {float} %a, %a
         {}",
        returning(ty, &format!("select i1 %is_nan, {ty} {nan}, {ty} %cut"))
    );
    Some((ty, format!("{float} %a"), body))
}

fn inline_ptx(template: &str) -> Option<Model> {
    if template.contains("barrier.red.popc") {
        return Some(meeting(template.contains('$')));
    }
    // `black_box`, which takes an address.
    if template.is_empty() {
        return Some(("void", "ptr %a".to_owned(), "ret void".to_owned()));
    }
    if template == "rcp.approx.ftz.f32 $0,$1;" {
        return maths("rcp.approx.ftz.f");
    }
    // The host's frames say nothing of a GPU's, so the stack never looks deeper.
    // The other only tells the assembler something.
    if ["cukiln_stack_probe", "cukiln_never"].iter().any(|mark| template.contains(mark)) {
        return Some(("i32", String::new(), "ret i32 0".to_owned()));
    }
    // `ptx_asm!` writes its operands so.
    let template = template.replace("${0}", "$0").replace("${1}", "$1");
    // Each byte stays in its place.
    let template = template.replace("prmt.b32 $0, $1, 0, 0x3210;", "mov.b32 $0, $1;");
    let moves = [("pred", "i1"), ("b16", "i16"), ("b32", "i32"), ("b64", "i64")];
    let (_, ty) = moves.into_iter().find(|(kind, _)| template == format!("mov.{kind} $0, $1;"))?;
    Some((ty, format!("{ty} %a"), format!("ret {ty} %a")))
}
