//! Defines each kernel's entry, which has one parameter for each carrier.
//!
//! The entry calls the Rust body with an array of pointers to those, as `cuLaunchKernel` takes them.
//! So nothing depends on the host's calling convention.

use std::fmt::Write;
use std::ops::RangeFrom;

use cukiln_formats::arch::ComputeCapability;
use cukiln_formats::signature::{Argument, ArgumentKind, Carrier, Scalar, ValueType};
use cukiln_formats::stage::Kernel;

use crate::error::Error;
use crate::llvm::{Llvm, SourcePlace, quoted};
use crate::lower::code::Code;
use crate::lower::job::Job;
use crate::target::CLUSTERS_FROM_CC;
use crate::{parameters, symbol};

/// The PTX version that the entries need.
fn ptx_version(kernels: &[Kernel], cc: ComputeCapability) -> u32 {
    let needed = |kernel: &Kernel| match kernel {
        _ if cc < parameters::LARGE_FROM_CC => 0,
        _ if parameters::bytes(kernel) > parameters::SMALL_BYTES => 81,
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

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (Job { llvm, kernels, .. }, cc) = (code.job, code.job.held_to().cc);
    let (mut text, mut unit_file) = (String::new(), None);
    // The numbers of metadata nodes. The first two are the compile unit's.
    let mut nodes = 2..;
    for kernel in kernels {
        let body = code.module.function(&symbol::body_of(&kernel.entry)).ok_or_else(|| {
            Error::BadInput(format!(
                "the shard lacks `{}`, which its kernel list names",
                kernel.name
            ))
        })?;
        // Code loses its lines when it is inlined into a function that has no debug info. In a debug
        // build, `kernel_frames` gives the entry that.
        let mut attachments = [String::new(), String::new()];
        let place = SourcePlace::of(body).filter(|_| !code.job.is_debug);
        if let Some(SourcePlace { directory, file, line }) = place {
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
    code.module.link_text(&text)?;
    code.require_ptx(ptx_version(kernels, cc))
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
fn parameter(kernel: &Kernel, argument: &Argument, carrier: Carrier) -> (Option<String>, String) {
    let ValueType { size, align, .. } = argument.ty;
    match carrier {
        // Only read-only slices are `noalias`: it would let LLVM move a write across a barrier.
        Carrier::Pointer if parameters::is_unchanging(kernel, argument) => {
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
    let (mut parameters, mut setup, mut annotations) = (Vec::new(), String::new(), String::new());
    for (index, (argument, carrier)) in parameters::of(kernel).enumerate() {
        let (ty, mut attributes) = parameter(kernel, argument, carrier);
        if argument.kind == ArgumentKind::GridConstant && cc >= parameters::LARGE_FROM_CC {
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
    let cluster = kernel.launch.cluster.filter(|_| cc >= CLUSTERS_FROM_CC);
    let cluster =
        cluster.map_or(String::new(), |[x, y, z]| format!(r#""nvvm.cluster_dim"="{x},{y},{z}""#));
    let (entry, body) = (quoted(&kernel.entry), quoted(&symbol::body_of(&kernel.entry)));
    let (count, parameters) = (parameters.len(), parameters.join(", "));
    format!(
        "declare void @{body}(ptr)
         define ptx_kernel void @{entry}({parameters}) {bounds} {cluster} {on_function} {{
         %array = alloca [{count} x ptr]
         {setup}
         call void @{body}(ptr %array){on_call}
         ret void
         }}
         {annotations}"
    )
}
