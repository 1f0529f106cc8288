//! A reference or a function pointer inside an argument fails the build, however it is hidden.
// FAIL:
// COUNT: 11 error: kernel
// HAS: `function.table` is a `&[u32; 2]`
// HAS: `settings.name.0.Some.0` is a `&str`
// HAS: `callbacks` is a `fn(u32) -> u32`
// HAS: `hidden` is a `&[f32]`
// HAS: `output.0` is a `&u8`
// HAS: `view.first` is a `&f32`
// HAS: `text` is a `Arguments`
// HAS: `places.Some.0` is a `Location`
// HAS: `bytes.0` is a `IoSlice`
// HAS: `lent.0` is a `&u8`
// HAS: `lent.1` is a `&str`

use cukiln::prelude::*;

#[derive(Clone, Copy)]
pub struct Settings {
    pub scale: f32,
    pub name: (Option<&'static str>,),
    /// A raw pointer is the unsafe code's business, whatever it points to.
    pub raw: *const &'static u8,
    pub wrapped: (Option<std::ptr::NonNull<u8>>, std::mem::MaybeUninit<*mut u8>, std::any::TypeId),
}

#[derive(Clone, Copy)]
pub struct Element(pub &'static u8);

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub first: &'a f32,
}

#[derive(cukiln::View)]
pub struct Lent<'a> {
    pub elements: &'a [&'static u8],
    pub name: &'static str,
}

pub type Callback = fn(u32) -> u32;
pub type Hidden = &'static [f32];

#[cuda_module]
#[allow(unused_variables)]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn call<F: Fn() -> u32 + Copy>(function: F) {
        function();
    }

    #[kernel]
    pub fn all(#[grid_constant] settings: &Settings, callbacks: &[Callback], hidden: Hidden, output: DisjointSlice<Element>, view: View<'_>) {}

    #[kernel]
    pub fn hidden(text: std::fmt::Arguments<'static>, places: DisjointSlice<Option<std::panic::Location<'static>>>, bytes: std::io::IoSlice<'static>, #[view] lent: Lent<'_>) {}
}

pub fn launch(module: &kernels::LoadedModule, table: &'static [u32; 2], copy: u32) -> Result<(), cukiln::Error> {
    module.call(LaunchConfig::linear(1, 1), move || table[0])?;
    module.call(LaunchConfig::linear(1, 1), move || copy)
}
