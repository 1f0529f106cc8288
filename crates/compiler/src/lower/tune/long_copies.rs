//! Makes a `memcpy` or a `memset` that is long, or of unknown length, go eight bytes at a time wherever
//! its addresses allow. The back end writes a loop over bytes.

use crate::error::Error;
use crate::llvm::Builder;
use crate::lower::code::Code;

/// The longest that the back end writes with no loop.
const MAX_UNROLLED_BYTES: u64 = 64;

/// Each intrinsic, the function in its place, its second parameter, and how that function gets `%word`
/// and `%byte` for the offset `%at`.
const OPERATIONS: [[&str; 5]; 2] = [
    [
        "llvm.memcpy.p0.p0.i64",
        "cukiln.copy",
        "ptr %from",
        "%words = getelementptr inbounds i8, ptr %from, i64 %at
         %word = load i64, ptr %words, align 8",
        "%bytes = getelementptr inbounds i8, ptr %from, i64 %at
         %byte = load i8, ptr %bytes",
    ],
    [
        "llvm.memset.p0.i64",
        "cukiln.fill",
        "i8 %byte",
        "%wide = zext i8 %byte to i64
         %word = mul i64 %wide, 72340172838076673",
        "",
    ],
];

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, mut text) = (&code.module, String::new());
    for [intrinsic, name, source, word, byte] in OPERATIONS {
        let mut calls = module.calls_of(intrinsic);
        calls.retain(|call| {
            let [len, is_volatile] = [2, 3].map(|index| call.operand(index).as_integer());
            len.is_none_or(|len| len > MAX_UNROLLED_BYTES) && is_volatile == Some(0)
        });
        text.extend((!calls.is_empty()).then(|| definition(name, source, word, byte)));
        for call in calls {
            let arguments: Vec<_> = call.arguments().take(3).collect();
            let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
            let helper = module.declare(name, module.context().procedure_type(&types));
            Builder::before(call.instruction()).call(helper, &arguments);
            call.erase();
        }
    }
    if text.is_empty() { Ok(()) } else { code.module.link_helpers(&text) }
}

/// Goes by bytes up to the first whole word, by words, and by bytes to the end. If two addresses are
/// not aligned alike, there is no such word.
fn definition(name: &str, source: &str, word: &str, byte: &str) -> String {
    let other = if source.starts_with("ptr") { "%from" } else { "%to" };
    let bytes = |label: &str, start: &str, end: &str, after: &str| {
        let get = byte
            .replace("%at", &format!("%{label}.at"))
            .replace("%byte", &format!("%{label}.byte"));
        let value = if byte.is_empty() { "%byte".to_owned() } else { format!("%{label}.byte") };
        format!(
            "{label}.test:
             %{label}.any = icmp ult i64 {start}, {end}
             br i1 %{label}.any, label %{label}, label %{after}
             {label}:
             %{label}.at = phi i64 [{start}, %{label}.test], [%{label}.next, %{label}]
             {get}
             %{label}.to = getelementptr inbounds i8, ptr %to, i64 %{label}.at
             store i8 {value}, ptr %{label}.to
             %{label}.next = add nuw i64 %{label}.at, 1
             %{label}.more = icmp ult i64 %{label}.next, {end}
             br i1 %{label}.more, label %{label}, label %{after}"
        )
    };
    let head = bytes("head", "0", "%first", "body.test");
    let tail = bytes("tail", "%last", "%len", "done");
    format!(
        "define void @{name}(ptr %to, {source}, i64 %len) alwaysinline nounwind {{
         %address = ptrtoint ptr %to to i64
         %other = ptrtoint ptr {other} to i64
         %difference = xor i64 %address, %other
         %skew = and i64 %difference, 7
         %are_alike = icmp eq i64 %skew, 0
         %negated = sub i64 0, %address
         %gap = and i64 %negated, 7
         %shorter = call i64 @llvm.umin.i64(i64 %gap, i64 %len)
         %first = select i1 %are_alike, i64 %shorter, i64 %len
         %rest = sub i64 %len, %first
         %whole = and i64 %rest, -8
         %last = add i64 %first, %whole
         br label %head.test
         {head}
         body.test:
         %any = icmp ult i64 %first, %last
         br i1 %any, label %body, label %tail.test
         body:
         %at = phi i64 [%first, %body.test], [%next, %body]
         {word}
         %target = getelementptr inbounds i8, ptr %to, i64 %at
         store i64 %word, ptr %target, align 8
         %next = add nuw i64 %at, 8
         %more = icmp ult i64 %next, %last
         br i1 %more, label %body, label %tail.test
         {tail}
         done:
         ret void
         }}\n"
    )
}
