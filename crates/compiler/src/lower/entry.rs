//! Each kernel's entry: one parameter a carrier, handed to the Rust body as `cuLaunchKernel` hands
//! them to the driver. Nothing depends on the host's calling convention.

use std::fmt::Write;
use std::ops::RangeFrom;

use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::signature::{Argument, ArgumentKind, Carrier, Scalar, ValueType};
use cukiln_formats::stage::Kernel;

use crate::llvm::{Machine, Module, SourcePlace};
use crate::symbol::{BODY_PREFIX, quoted};
use crate::{Error, Llvm};

/// The first arch that reads a parameter in place, or takes more than [`SMALL_PARAMETER_BYTES`].
pub(super) const LARGE_PARAMETERS_CC: ComputeCapability = ComputeCapability::from_number(70);
pub(super) const SMALL_PARAMETER_BYTES: u64 = 4096;
pub(super) const LARGE_PARAMETER_BYTES: u64 = 32764;

/// The size of a kernel's parameters, padding included.
pub(super) fn parameter_bytes(kernel: &Kernel) -> u64 {
    kernel.carriers().fold(0, |end, carrier| {
        end.next_multiple_of(carrier.align().into()) + u64::from(carrier.size())
    })
}

/// The PTX version that the entries need.
pub(super) fn ptx_version(kernels: &[Kernel], cc: ComputeCapability) -> u32 {
    let needed = |kernel: &Kernel| match kernel {
        _ if cc < LARGE_PARAMETERS_CC => 0,
        _ if parameter_bytes(kernel) > SMALL_PARAMETER_BYTES => 81,
        _ if kernel
            .arguments
            .iter()
            .any(|argument| argument.kind == ArgumentKind::GridConstant) =>
        {
            77
        }
        _ => 0,
    };
    kernels.iter().map(needed).max().unwrap_or(0)
}

/// Defines the entries of `kernels`, whose bodies must be in `module`.
pub(super) fn link(
    llvm: &Llvm,
    module: &Module<'_>,
    machine: &Machine,
    kernels: &[Kernel],
    cc: ComputeCapability,
) -> Result<(), Error> {
    let (mut text, mut unit_file) = (String::new(), None);
    // The numbers of metadata nodes. The first two are the compile unit's.
    let mut nodes = 2..;
    for kernel in kernels {
        let body = module.function(&format!("{BODY_PREFIX}{}", kernel.entry)).ok_or_else(|| {
            Error::BadInput(format!(
                "the shard lacks `{}`, which its kernel list names",
                kernel.name
            ))
        })?;
        // Code loses its lines when it is inlined into a function that has no debug info.
        let mut attachments = [String::new(), String::new()];
        if let Some(SourcePlace { directory, file, line }) = SourcePlace::of(body) {
            let file =
                format!("!DIFile(filename: {}, directory: {})", quoted(&file), quoted(&directory));
            let (node, name) = (nodes.next().expect("it has no end"), quoted(&kernel.entry));
            writeln!(
                text,
                "!{node} = distinct !DISubprogram(name: {name}, linkageName: {name}, file: {file}, line: {line}, \
                 scopeLine: {line}, type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0)"
            )
            .expect("a String takes any text");
            attachments = [
                format!("!dbg !{node}"),
                format!(", !dbg !DILocation(line: {line}, scope: !{node})"),
            ];
            unit_file.get_or_insert(file);
        }
        text += &definition(llvm, kernel, cc, &attachments, &mut nodes);
    }
    if let Some(file) = unit_file {
        text += &format!(
            r#"!llvm.dbg.cu = !{{!0}}
            !llvm.module.flags = !{{!1}}
            !0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: {file}, emissionKind: DebugDirectivesOnly)
            !1 = !{{i32 2, !"Debug Info Version", i32 3}}"#
        );
    }
    module.link_text(&text, machine)
}

/// The register type of a value, or `None` where it passes as bytes.
fn register_type(ty: ValueType) -> Option<String> {
    match ty.scalar? {
        Scalar::F32 => Some("float".to_owned()),
        Scalar::F64 => Some("double".to_owned()),
        Scalar::Pointer => Some("ptr".to_owned()),
        _ => (ty.size <= 8).then(|| format!("i{}", ty.size * 8)),
    }
}

/// A parameter's type and attributes. The type is `None` for bytes, which are in memory already.
fn parameter(argument: &Argument, carrier: Carrier) -> (Option<String>, String) {
    let ValueType { size, align, .. } = argument.ty;
    match carrier {
        // Only read-only slices are `noalias`: it would let LLVM move a write across a barrier.
        Carrier::Pointer if argument.kind == ArgumentKind::Slice => {
            (Some("ptr".to_owned()), format!("noalias readonly noundef nonnull align {align}"))
        }
        Carrier::Pointer => (Some("ptr".to_owned()), format!("noundef nonnull align {align}")),
        // No allocation is larger than `isize::MAX`, so index arithmetic cannot wrap.
        Carrier::Length if size > 1 => (
            Some("i64".to_owned()),
            format!("noundef range(i64 0, {})", i64::MAX / i64::from(size) + 1),
        ),
        Carrier::Length => (Some("i64".to_owned()), "noundef".to_owned()),
        _ if argument.kind == ArgumentKind::GridConstant => {
            (None, format!("byval([{size} x i8]) align {align}"))
        }
        _ => match register_type(argument.ty) {
            Some(ty) => (Some(ty), "noundef".to_owned()),
            None => (None, format!("byval([{size} x i8]) align {align}")),
        },
    }
}

fn definition(
    llvm: &Llvm,
    kernel: &Kernel,
    cc: ComputeCapability,
    [on_function, on_call]: &[String; 2],
    nodes: &mut RangeFrom<usize>,
) -> String {
    let carriers = kernel
        .arguments
        .iter()
        .flat_map(|argument| argument.carriers().map(move |carrier| (argument, carrier)));
    let (mut parameters, mut setup, mut annotations) = (Vec::new(), String::new(), String::new());
    for (index, (argument, carrier)) in carriers.enumerate() {
        let (ty, mut attributes) = parameter(argument, carrier);
        if argument.kind == ArgumentKind::GridConstant && cc >= LARGE_PARAMETERS_CC {
            let node = nodes.next().expect("it has no end");
            let (in_place, annotation) = llvm.grid_constant(&kernel.entry, index, node);
            attributes = format!("{attributes} {in_place}");
            annotations += &annotation;
        }
        parameters.push(format!("{} {attributes} %p{index}", ty.as_deref().unwrap_or("ptr")));
        let address = match ty {
            Some(ty) => {
                writeln!(setup, "%v{index} = alloca {ty}\nstore {ty} %p{index}, ptr %v{index}")
                    .expect("a String takes any text");
                format!("%v{index}")
            }
            None => format!("%p{index}"),
        };
        writeln!(setup, "%a{index} = getelementptr ptr, ptr %array, i64 {index}\nstore ptr {address}, ptr %a{index}")
            .expect("a String takes any text");
    }
    let bounds = kernel.launch_bounds.map_or(String::new(), |bounds| {
        let blocks = bounds
            .min_blocks
            .map_or(String::new(), |blocks| format!(r#""nvvm.minctasm"="{blocks}""#));
        format!(r#""nvvm.maxntid"="{}" {blocks}"#, bounds.max_threads)
    });
    let (entry, body) = (quoted(&kernel.entry), quoted(&format!("{BODY_PREFIX}{}", kernel.entry)));
    let (count, parameters) = (parameters.len(), parameters.join(", "));
    format!(
        "declare void @{body}(ptr)
         define ptx_kernel void @{entry}({parameters}) {bounds} {on_function} {{
         %array = alloca [{count} x ptr]
         {setup}
         call void @{body}(ptr %array){on_call}
         ret void
         }}
         {annotations}"
    )
}
