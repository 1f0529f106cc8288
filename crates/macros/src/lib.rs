//! The macros of the `cukiln` and `cukiln-python` crates. Use them through those.

mod attributes;
mod cliffs;
mod export;
mod foreign;
mod globals;
mod kernel;
mod launch_attributes;
mod launcher;
mod module;
mod printf;
mod ptx;
mod view;

use proc_macro::TokenStream;
use proc_macro2::Span;
use syn::parse_macro_input;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes an inline module's `#[kernel]` functions launchable.
///
/// The module, and each module inside it that has kernels, gains `load(&device)`. That returns a
/// `LoadedModule` with one method a kernel, of the same name and visibility. A kernel `step` with no
/// type or const parameter also gains the constant `step_CUDA_SIGNATURE`.
#[proc_macro_attribute]
pub fn cuda_module(arguments: TokenStream, item: TokenStream) -> TokenStream {
    module::expand(arguments.into(), item.into()).into()
}

/// Makes a host function a function of the wheel's Python module, with the same name and doc comment.
///
/// It takes `&Device` first, and then `Tensor<T>`, `TensorMut<T>`, integers, floats and `bool`. It returns
/// `Result<(), E>`, for an `E` that converts to `Box<dyn Error>`. A generic function lists its types, as in
/// `#[export(T = [f32, bf16])]`, and the first tensor of `T`s chooses among them.
#[proc_macro_attribute]
pub fn export(arguments: TokenStream, item: TokenStream) -> TokenStream {
    export::expand(arguments.into(), &parse_macro_input!(item)).into()
}

/// Does for a module in a file of its own what `#[cuda_module]` does for an inline one. Write
/// `cukiln::launchers!();` once in the file, beside its `#[kernel]` functions.
#[proc_macro]
pub fn launchers(input: TokenStream) -> TokenStream {
    parse_macro_input!(input as syn::parse::Nothing);
    module::loaded_module(&[]).into()
}

/// Marks a function as a kernel, in a module that has `#[cuda_module]` or `launchers!()`.
///
/// Its parameters are `&[T]`, `DisjointSlice<T>`, `DisjointChunks`, `DisjointTiles`, `SharedMemory`,
/// `Copy` values, `#[view]` structs, `#[grid_constant] &T`, `&TensorMap` and `&TensorMapMut`. After this
/// attribute it may carry `#[launch_bounds(max_threads)]`, `#[launch_bounds(max_threads, min_blocks)]`,
/// `#[needs_cc(8.0)]`, `#[heap]`, `#[cluster_launch(x, y, z)]`, `#[cooperative_launch]`,
/// `#[dependent_launch]` and `#[cliffs(allow(..), deny(..))]`, which takes the warnings `local_array`,
/// `missed_unroll` and `loop_spill`. Its loops may carry `#[unroll]` or `#[unroll(4)]`.
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // `#[cuda_module]` removes the attribute from the functions that it sees.
    match syn::parse(item.clone()) {
        Ok(function) => module::expand_kernel(arguments.into(), function).into(),
        Err(_) => {
            let mut output =
                finish(Err(syn::Error::new(Span::call_site(), "#[kernel] goes on a function")));
            output.extend(item);
            output
        }
    }
}

/// Lets a kernel take a struct of slices and values as one `#[view]` parameter.
///
/// The struct has one lifetime. Each field that names it is a `&[T]`, a `DisjointSlice` or another
/// view, and each other field is `Copy`. For a struct `Name`, the launcher takes `NameArg`, which has
/// the same fields with buffers in the slices' places.
#[proc_macro_derive(View)]
pub fn derive_view(item: TokenStream) -> TokenStream {
    finish(view::derive(parse_macro_input!(item)))
}

/// Marks a `ConstantMemory` static, so that the host can name it.
#[proc_macro_attribute]
pub fn constant(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    finish(globals::expand(parse_macro_input!(item)))
}

/// Marks a `DeviceGlobal` static, so that the host can name it; or an `unsafe extern "C"` block of
/// device functions that CUDA C++, PTX or NVVM IR defines.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    finish(match parse_macro_input!(item) {
        syn::Item::Static(item) => globals::expand(item),
        syn::Item::ForeignMod(block) => foreign::expand(block),
        // Any function may run on the device. The attribute is accepted because cuda-oxide code has
        // it.
        syn::Item::Fn(function) => Ok(quote::quote!(#function)),
        _ => Err(syn::Error::new(
            Span::call_site(),
            "#[device] goes on a static, a function or an extern block",
        )),
    })
}

/// Prints from a kernel: `gpu_printf!("{i} is {:.2}\n", x)`.
///
/// It takes integers and floats, as `{}`, `{:x}` or `{:.N}`, and `bool`, `char` and literal strings as
/// `{}`. The GPU prints a float in `{}` with six significant digits.
#[proc_macro]
pub fn gpu_printf(input: TokenStream) -> TokenStream {
    finish(printf::expand(parse_macro_input!(input)))
}

/// Inline PTX, in the syntax of CUDA's `asm`. It is `unsafe`.
///
/// ```text
/// ptx_asm!("redux.sync.add.u32 %0, %1, 0xffffffff;", out("=r") sum, in("r") x, needs_cc = 8.0)
/// ```
///
/// - The template is one or more strings, a line each. A macro such as `concat!` may give one.
/// - Operands are `out("=r") place`, `inout("+r") place` and `in("r") value`, outputs first. The
///   letters are `h`, `r` and `l` for 16, 32 and 64 bits, `f` for `f32` and `d` for `f64`.
/// - `"=&r"` and `"+&r"` are for an output that is written before the last input is read.
/// - An operand may be an array. It stands for a vector in braces, with a register for each element.
/// - `in("n") N`, or `const N`, puts a constant integer in the text.
/// - `needs_cc` is the lowest compute capability that has the instructions, or an arch such as `9.0a`.
///   It is required.
/// - `cpu = EXPRESSION` runs in its place on the CPU executor, which otherwise refuses the kernel.
/// - `ptx_version = 8.0` raises the PTX version above what that arch needs.
/// - `options(register_only)` promises that it only computes its outputs from its inputs.
#[proc_macro]
pub fn ptx_asm(input: TokenStream) -> TokenStream {
    finish(ptx::expand(parse_macro_input!(input)))
}
